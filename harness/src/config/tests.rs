//! The files that users write, as they save them and with their mistakes.

use super::*;
use crate::error::Error;
use crate::record::known;

const WHOLE: &str = "format = 1\nstrict = true\nfail-on-skip = true\ntimeout = 9\njobs = 2\nknown-failures = 'known.toml'\n\
    [[target]]\nadapter = 'sh café'\n";
const KNOWN: &str = "format = 1\n[[failure]]\nrule = 'pelion.bitmap*'\nreason = 'For now.'\n";

fn with_file<T>(bytes: &[u8], read: impl Fn(&Catalog, &Path) -> T) -> T {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(Catalog::published(), file.path())
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let windows = format!("\u{feff}{}", WHOLE.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    for bytes in [WHOLE.into(), windows.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        with_file(&bytes, |catalog, path| {
            let (config, folder) = (Config::read(catalog, path).unwrap(), path.parent().unwrap());
            assert_eq!(
                config.targets,
                [Spec::Adapter { command: "sh café".into(), folder: Some(folder.into()) }]
            );
            assert_eq!(config.known_failures, Some(folder.join("known.toml")));
            assert_eq!((config.timeout, config.jobs), (Some(Duration::from_secs(9)), NonZeroU32::new(2)));
            assert!(config.strict && config.fail_on_skip && !config.identical);
        });
    }
}

#[test]
fn a_mistake_in_the_configuration_is_named_and_placed() {
    let mistakes: [(&[u8], &str); 13] = [
        (b"format = 1\nstrickt = true", ":2:1: unknown key `strickt`; did you mean `strict`?"),
        (b"format = 1\nzzz = true", ":2:1: unknown key `zzz`; choose from format, timeout"),
        (b"format = 2\nnew = 1", "has format 2"),
        (b"format = 1\ntimeout = 0", ":2:11: expected a number of seconds"),
        (b"format = 1\njobs = 0", ":2:8: "),
        (b"```toml\nformat = 1\n```", ":1:"),
        (b"format = 1\n[[target]]\nadapter = 'x'\nhotkey = 'y'", ":2:1: a target has either"),
        (b"format = 1\n[[target]]\nadapter = true", ":3:11: "),
        (b"format = 1\n[[service]]\nrun = ' '\nport = 1", ":2:1: the command of a service is empty"),
        (b"format = 1\n[[service]]\nrun = 'x'\nport = 0", ":4:8: "),
        (
            b"format = 1\nservice = [{run = 'x', port = 1},\n{run = 'y', port = 1}]",
            ":3:1: two services have port 1",
        ),
        (b"strict = true", "`format`"),
        (b"format = 1\n# caf\xe9", ":2:6: not UTF-8"),
    ];
    for (bytes, words) in mistakes {
        let message = with_file(bytes, Config::read).err().unwrap().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn the_command_that_replays_a_finding_names_the_file_of_its_services() {
    let text = b"format = 1\n[[service]]\nrun = 'serve'\nport = 6379\n[[target]]\nrun-validator = 'validate'";
    with_file(text, |catalog, path| {
        let Spec::Program(mut spec) = Config::read(catalog, path).unwrap().targets.remove(0) else {
            panic!()
        };
        spec.settings.folder = None;
        assert_eq!(spec.arguments(), ["--run-validator", "validate", "--config", path.to_str().unwrap()]);
    });
}

#[test]
fn a_mistake_in_a_known_failure_is_named_and_placed() {
    for (text, words) in [
        (KNOWN.replace("For now.", " "), ":2:1: a known failure needs a `reason`"),
        (KNOWN.replace("pelion.bitmap*", "general.no-crsh"), "did you mean `general.no-crash`?"),
        (format!("{KNOWN}kind = 'crsh'"), ":5:8: unknown value `crsh`; did you mean `crash`?"),
    ] {
        let message = with_file(text.as_bytes(), known::read).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn an_error_keeps_only_the_text_around_it() {
    let text = format!("format = 1\nx = ['{0}' ? '{0}']\n", "é".repeat(100_000));
    let Err(Error::File { place: Some(place), .. }) = with_file(text.as_bytes(), Config::read) else {
        panic!()
    };
    assert_eq!(place.line, 2);
    assert!(
        place.before.starts_with("…é") && place.after.ends_with("é…") && place.after.len() < 200,
        "{place:?}"
    );
}
