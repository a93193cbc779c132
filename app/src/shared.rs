//! Reactive values and effects whose machinery the wasm holds only once, whatever their types.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use leptos::prelude::*;

type Erased = Arc<dyn Any + Send + Sync>;
type Compute = Box<dyn Fn(Option<&Erased>) -> Erased + Send + Sync>;

/// A value that is worked out from signals when it is first needed, and shared rather than copied.
pub struct Shared<T>(Memo<Erased>, PhantomData<fn() -> T>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Shared<T> {}

#[inline(never)]
fn memo(compute: Compute) -> Memo<Erased> {
    Memo::new_with_compare(compute, |old, new| !old.zip(new).is_some_and(|(old, new)| Arc::ptr_eq(old, new)))
}

impl<T: Any + Send + Sync> Shared<T> {
    /// Its readers run again whenever `compute` does.
    pub fn new(compute: impl Fn() -> T + Send + Sync + 'static) -> Self {
        Self(memo(Box::new(move |_| Arc::new(compute()))), PhantomData)
    }

    /// Its readers run again only when it differs.
    pub fn distinct(compute: impl Fn() -> T + Send + Sync + 'static) -> Self
    where
        T: PartialEq,
    {
        let keep_equal = move |old: Option<&Erased>| {
            let new = compute();
            old.filter(|old| old.downcast_ref() == Some(&new)).cloned().unwrap_or_else(|| Arc::new(new))
        };
        Self(memo(Box::new(keep_equal)), PhantomData)
    }

    /// The value. A closure that calls this runs again when it changes.
    pub fn get(self) -> Arc<T> {
        self.0.get().downcast().unwrap_or_else(|_| unreachable!("only a T is ever stored"))
    }
}

/// Runs `run` once the component is on the page, and again whenever a signal that it read changes.
pub fn effect(run: impl FnMut() + 'static) {
    #[inline(never)]
    fn boxed(mut run: Box<dyn FnMut()>) {
        Effect::new(move |_: Option<()>| run());
    }
    boxed(Box::new(run));
}

/// Drops `value` when the current component goes.
pub fn keep_until_cleanup(value: impl Any) {
    #[inline(never)]
    fn boxed(value: Box<dyn Any>) {
        StoredValue::new_local(value);
    }
    boxed(Box::new(value));
}
