//! What a cell has emitted since its last response.

use crate::cells::wire::Item;

/// The bytes of `{"type":"input_text","text":""}`.
const ITEM_OVERHEAD: usize = 31;

#[derive(Clone, Default)]
pub(super) struct Output {
    items: Vec<Item>,
    /// The least that it would take in a frame.
    size: usize,
    overflowed: bool,
}

impl Output {
    /// Adds a text. Once no frame could hold the output, none of it is kept.
    pub fn push(&mut self, text: String, frame_limit: usize) {
        self.size = self.size.saturating_add(ITEM_OVERHEAD + text.len());
        self.overflowed = self.size > frame_limit;
        if self.overflowed {
            self.items = Vec::new();
        } else {
            self.items.push(Item::InputText { text });
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The items, unless they overflowed.
    pub fn into_items(self) -> Option<Vec<Item>> {
        (!self.overflowed).then_some(self.items)
    }
}
