//! Programs that are killed with a file half written, and started again, in a real sandbox.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use synaptest::internals::process::access::Paths;
use synaptest::internals::process::clock::VirtualClock;
use synaptest::internals::process::isolation::{HOME, Network, View, gain_privileges};
use synaptest::internals::process::limits::ResourceLimits;
use synaptest::internals::process::program::{Invocation, Program, SUPERVISE};

const PYTHON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.venv/main/bin/python");
/// The programs save once a minute, so this is between their third and fourth time.
const THREE_SAVES: Duration = Duration::from_secs(150);
const AN_HOUR: Duration = Duration::from_secs(3600);

fn main() -> ExitCode {
    if std::env::args().nth(1).is_some_and(|command| command == SUPERVISE) {
        return synaptest::main();
    } else if cfg!(target_os = "linux") {
        gain_privileges().unwrap();
        let (clock, runtime) =
            (VirtualClock::start(), tokio::runtime::Builder::new_current_thread().enable_all().build());
        clock.keep(|| {
            runtime.unwrap().block_on(async {
                each_way_to_save_is_torn_in_half(&clock).await;
                a_rename_protects_the_file(&clock).await;
                logs_and_caches_do_not_count(&clock).await;
                only_the_named_file_is_torn_and_a_child_may_write_it(&clock).await;
                each_start_has_other_process_ids(&clock).await;
            })
        });
    }
    ExitCode::SUCCESS
}

struct Installation {
    clock: VirtualClock,
    network: Network,
    view: View,
    starts: u32,
}

impl Installation {
    fn new(clock: &VirtualClock) -> Installation {
        let view = View::new(&Paths::default(), 1 << 26, true, |_| Ok(())).unwrap();
        Installation { clock: clock.clone(), network: Network::isolated().unwrap(), view, starts: 0 }
    }

    fn start(&mut self, source: &str) -> Program {
        let source = format!("import ctypes, json, os, pathlib, shutil, time\n{source}");
        let invocation = Invocation {
            log: None,
            command: &format!("cd {HOME} && {PYTHON} -uc \"$SOURCE\""),
            folder: Path::new("/"),
            environment: &[("SOURCE".into(), Some(OsString::from(source)))],
            view: Some(&self.view),
            writable: &[],
            limits: ResourceLimits::default(),
            clock: Some(self.clock.clone()),
            is_on_call: false,
            earlier_starts: self.starts,
        };
        self.starts += 1;
        Program::spawn(&invocation, &self.network, |_, _| ()).unwrap()
    }

    /// Gives a program that has saved three times.
    async fn saving(&mut self, save: &str) -> Program {
        let program = self.start(&format!("while True:\n    {save}\n    time.sleep(60)"));
        self.clock.sleep(THREE_SAVES).await;
        program
    }

    /// The file that is torn within an hour. The program is ended either way.
    async fn tear(&self, mut program: Program, name: Option<&str>) -> Option<String> {
        assert!(program.tear(name));
        let torn = tokio::select! {
            name = program.was_torn() => Some(name),
            () = self.clock.sleep(AN_HOUR) => None,
        };
        program.kill().await;
        torn
    }

    async fn printed(&mut self, source: &str) -> String {
        let mut program = self.start(source);
        program.ended().await;
        assert!(program.has_succeeded(), "{}", program.last_lines());
        program.log().text().trim().into()
    }
}

async fn each_way_to_save_is_torn_in_half(clock: &VirtualClock) {
    let in_c = "c = ctypes.CDLL(None); c.fopen.restype = ctypes.c_void_p; \
                f = ctypes.c_void_p(c.fopen(b'state', b'w')); c.fputs(b'abcdef', f); c.fclose(f)";
    let text = "print(open('state').read())";
    let archive = "import zipfile; print(open('state', 'rb').read(2), zipfile.is_zipfile('state'))";
    for (save, read, left) in [
        ("with open('state', 'w') as f: f.write('abcdef')", text, "abc"),
        ("with open('./state', 'w') as f: json.dump({'step': 12}, f)", text, "{\"step"),
        ("import numpy; numpy.savez(open('state', 'wb'), scores=numpy.ones(256))", archive, "b'PK' False"),
        ("os.path.exists('a') or open('a', 'w').write('abcdef'); shutil.copy('a', 'state')", text, "abc"),
        (in_c, text, "abc"),
    ] {
        let mut installation = Installation::new(clock);
        let program = installation.saving(save).await;
        assert_eq!(program.overwritten_files(), ["state"], "{save}\n{}", program.last_lines());
        assert_eq!(installation.tear(program, Some("state")).await.unwrap(), "state");
        assert_eq!(installation.printed(read).await, left);
    }
}

async fn a_rename_protects_the_file(clock: &VirtualClock) {
    let mut installation = Installation::new(clock);
    let program =
        installation.saving("pathlib.Path('new').write_text('abcdef'); os.replace('new', 'state')").await;
    assert!(program.overwritten_files().is_empty() && program.creates_files());
    assert_eq!(installation.tear(program, None).await.unwrap(), "new");
    assert_eq!(installation.printed("print(open('new').read(), open('state').read())").await, "abc abcdef");
}

async fn logs_and_caches_do_not_count(clock: &VirtualClock) {
    let mut installation = Installation::new(clock);
    let save =
        "open('log', 'a').write('ab'); [open(n, 'w').write('ab') for n in ['a.pyc', '/dev/null']]; print(1)";
    let program = installation.saving(save).await;
    assert!(program.overwritten_files().is_empty() && !program.creates_files());
    assert_eq!(installation.tear(program, None).await, None);
    assert_eq!(installation.printed("print(os.path.getsize('log') > 100)").await, "True");
}

async fn only_the_named_file_is_torn_and_a_child_may_write_it(clock: &VirtualClock) {
    let mut installation = Installation::new(clock);
    let save = "os.waitpid(os.fork() or [open(n, 'w').write('abcd') for n in 'bba'] and os._exit(0), 0)";
    let program = installation.saving(save).await;
    assert_eq!(program.overwritten_files(), ["b", "a"]);
    assert_eq!(installation.tear(program, Some("a")).await.unwrap(), "a");
    assert_eq!(installation.printed("print(open('a').read(), open('b').read())").await, "ab abcd");
}

async fn each_start_has_other_process_ids(clock: &VirtualClock) {
    let mut installation = Installation::new(clock);
    installation.printed("open('lock', 'w').write(str(os.getpid()))").await;
    let source = "try: os.kill(int(open('lock').read()), 0)\n\
                  except ProcessLookupError: print('stale')\n\
                  open('lock', 'w').write(str(os.getpid()))";
    for _ in 0..9 {
        assert_eq!(installation.printed(source).await, "stale");
    }
}
