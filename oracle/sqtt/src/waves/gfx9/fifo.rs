//! A queue for the few items that wait at one time, which needs no wrapping around.

/// The least room that is made, so that the items that have left are cleared away only seldom.
const ROOM: usize = 64;

#[derive(Default)]
pub(super) struct Fifo<T> {
    items: Vec<T>,
    /// How many of them have left.
    gone: usize,
}

impl<T: Copy + Ord> Fifo<T> {
    #[inline(always)]
    pub(super) fn waiting(&self) -> &[T] {
        &self.items[self.gone..]
    }

    #[inline(always)]
    pub(super) fn push(&mut self, item: T) {
        if self.items.len() == self.items.capacity() {
            self.make_room();
        }
        self.items.push(item);
    }

    #[cold]
    fn make_room(&mut self) {
        self.items.drain(..std::mem::take(&mut self.gone));
        self.items.reserve(self.items.len().max(ROOM));
    }

    /// Puts `item` in its place among sorted items, unless it is there.
    #[cold]
    pub(super) fn insert(&mut self, item: T) {
        match self.waiting().binary_search(&item) {
            Ok(_) => {}
            Err(place) if place == self.waiting().len() => self.push(item),
            Err(place) => self.items.insert(self.gone + place, item),
        }
    }

    #[inline(always)]
    pub(super) fn pop_if(&mut self, is_due: impl FnOnce(T) -> bool) -> Option<T> {
        let item = self.items.get(self.gone).copied().filter(|&item| is_due(item))?;
        self.gone += 1;
        Some(item)
    }

    pub(super) fn clear(&mut self) {
        self.items.clear();
        self.gone = 0;
    }
}
