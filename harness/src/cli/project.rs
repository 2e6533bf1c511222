//! The flags that say which project this is, and the catalogue that follows from them.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::screen;
use crate::config::{self, Team};
use crate::error::{Error, Result};
use crate::protocols::cswon::Constants;
use crate::protocols::{Catalog, Settings};
use crate::subnet::pool::Pool;
use crate::suite;
use crate::text::output::count;

const WARNINGS_SHOWN: usize = 100;

#[derive(clap::Args)]
pub struct ProjectOptions {
    /// Take your own constants from this file [default: the nearest synaptest.toml]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Use your own tasks: a JSON list or JSON Lines of C-SWON tasks or Pelion Questions
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    #[arg(skip)]
    catalog: OnceCell<&'static Catalog>,
}

impl ProjectOptions {
    /// The protocols that this run is judged under.
    pub fn catalog(&self) -> Result<&'static Catalog> {
        if let Some(catalog) = self.catalog.get() {
            return Ok(catalog);
        }
        let Team { cswon, tasks } = self.team()?;
        let pool = self.tasks.as_deref().or(tasks.as_deref()).map(read_pool).transpose()?;
        Ok(self.settle(Settings { cswon, pool, config: None }))
    }

    /// A certificate rests on these constants and the built-in suite alone, so that anyone can verify it.
    pub fn for_certificate(&self, cswon: Constants) -> Result<&'static Catalog> {
        if self.tasks.is_some() {
            return Err(Error::Usage(
                "a certificate rests on the built-in suite alone; leave out --tasks".into(),
            ));
        }
        Ok(self.settle(Settings { cswon, ..Settings::default() }))
    }

    pub fn team(&self) -> Result<Team> {
        // Whether another user's file is an error depends on whether its targets are needed.
        let path = self.config.clone().or_else(|| config::find().ok().flatten());
        path.map_or(Ok(Team::default()), |path| Team::read(&path))
    }

    fn settle(&self, mut settings: Settings) -> &'static Catalog {
        let named = self.config.as_ref().filter(|_| settings.own_constants().is_some());
        settings.config = named.map(|path| path.to_string_lossy().into());
        self.catalog.get_or_init(|| Catalog::new(settings))
    }
}

fn read_pool(path: &Path) -> Result<&'static Pool> {
    let (pool, warnings) = suite::tasks::read(path)?;
    warnings.iter().take(WARNINGS_SHOWN).for_each(|warning| screen::note(&format!("warning: {warning}")));
    if warnings.len() > WARNINGS_SHOWN {
        screen::note(&format!("warning: and {}", count(warnings.len() - WARNINGS_SHOWN, "more fault")));
    }
    Ok(Box::leak(Box::new(pool)))
}
