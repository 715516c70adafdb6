//! Tells a watcher on the same thread how far a compilation has come, without a parameter on every function.

use std::cell::{Cell, RefCell};

type Watcher = Box<dyn Fn(f32)>;

thread_local! {
    static WATCHER: RefCell<Option<Watcher>> = const { RefCell::new(None) };
    /// The part of the whole that the running step has yet to do.
    static REMAINING: Cell<(f32, f32)> = const { Cell::new((0.0, 1.0)) };
}

/// Runs `work`, and calls `watcher` with the fraction done of each compilation in it.
pub fn with_progress<T>(watcher: impl Fn(f32) + 'static, work: impl FnOnce() -> T) -> T {
    let outer = WATCHER.replace(Some(Box::new(watcher)));
    let result = work();
    WATCHER.set(outer);
    result
}

/// Runs a whole compilation.
pub fn whole<T>(work: impl FnOnce() -> T) -> T {
    REMAINING.set((0.0, 1.0));
    step(1.0, work)
}

/// Runs a step that is this share of what the enclosing one has left to do.
pub fn step<T>(share: f32, work: impl FnOnce() -> T) -> T {
    let (start, end) = REMAINING.get();
    let middle = start + share * (end - start);
    REMAINING.set((start, middle));
    let result = work();
    REMAINING.set((middle, end));
    if middle - start > 1e-4 {
        WATCHER.with_borrow(|watcher| watcher.as_ref().map(|watcher| watcher(middle)));
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_steps_divide_what_is_left() {
        let (sender, reports) = std::sync::mpsc::channel();
        let work = || whole(|| [0.5, 1.0].map(|share| step(share, || step(0.5, || ()))));
        with_progress(move |done| sender.send(done).unwrap(), work);
        assert_eq!(reports.iter().collect::<Vec<_>>(), [0.25, 0.5, 0.75, 1.0, 1.0]);
    }
}
