//! A file's sound.

use std::sync::Arc;

use super::state::{Call, File};
use crate::control::Control;
use crate::error::Result;
use crate::sound::Sound;

impl File {
    /// Another index can bring more bytes, so what is known of the sound goes with it.
    pub(crate) fn sound(&self, control: &Control) -> Result<Arc<Sound>> {
        let engine = self.engine();
        let (container, table) = (&engine.container, &engine.table);
        let known = self.sound.load_full();
        if let Some(sound) = known.filter(|sound| sound.is_beside(container, table)) {
            return Ok(sound);
        }
        let sound = Arc::new(Sound::beside(container, table, control)?);
        self.sound.store(Some(sound.clone()));
        Ok(sound)
    }

    /// How many windows were compared, and the starts of those that differ.
    pub(crate) fn verify_sound(
        &self,
        Call { threads, control }: Call,
    ) -> Result<(usize, Vec<f64>)> {
        let timeline = &self.engine().table.timeline;
        (self.sound(control)?).verify(timeline.seconds(timeline.end), threads, control)
    }
}
