//! The CSV tables beside a card. They are read into it as it is loaded, so that a result needs none of them.

mod counts;
mod maps;
mod rows;

use super::types::Card;
use crate::base::error::Result;

impl Card {
    pub(super) fn read_tables(&mut self) -> Result<()> {
        for (name, map) in &mut self.maps {
            maps::read(name, map)?;
        }
        for bins in self.regions.values_mut().filter_map(|region| region.bins.as_mut()) {
            bins.value.spell_out_grid()?;
        }
        match self.counts.take() {
            Some(file) => counts::read(&file, &mut self.regions),
            None => Ok(()),
        }
    }
}
