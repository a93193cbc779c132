//! Runs the npm package's functions off the main thread. The other end is `npm/js/worker.ts`.

use std::collections::VecDeque;

use js_sys::{Array, Function, Promise};
use leptos::prelude::*;
use stridelab_core::{Result, error};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{WorkerOptions, WorkerType};

use crate::browser::{object, property};

const SCRIPT: &str = "lib/worker.js";
const NOT_LOADED: &str = "stridelab's worker could not be downloaded; check your connection, then try again";

/// A started worker. It answers calls in order.
struct Thread {
    worker: web_sys::Worker,
    /// What settles each unanswered call.
    waiting: VecDeque<Function>,
    _listener: Closure<dyn Fn(JsValue)>,
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.set_onerror(None);
        self.worker.terminate();
        for settle in &self.waiting {
            _ = settle.call0(&JsValue::NULL);
        }
    }
}

/// A worker that starts on its first call, and ends with the component that made it.
#[derive(Clone, Copy)]
pub struct Worker {
    thread: StoredValue<Option<Thread>, LocalStorage>,
    /// How far the running call has got, from 0 to 1, if it says.
    pub progress: RwSignal<f64>,
}

impl Default for Worker {
    fn default() -> Self {
        Self { thread: StoredValue::new_local(None), progress: RwSignal::new(0.0) }
    }
}

impl Worker {
    /// Calls a function of the package or one of the worker's jobs. The buffers in `transfer` move to the worker, and
    /// those of the result move back. `None` means that the call was cancelled.
    pub async fn call(self, name: &str, arguments: &[JsValue], transfer: &[JsValue]) -> Option<Result<JsValue>> {
        let request = object(&[("name", name.into()), ("args", Array::from_iter(arguments).into())]);
        self.progress.try_set(0.0);
        let reply = Promise::new(&mut |settle, fail| {
            if self.send(&request, &Array::from_iter(transfer), settle).is_none() {
                _ = fail.call0(&JsValue::NULL);
            }
        });
        let Ok(reply) = JsFuture::from(reply).await else {
            return (!self.thread.is_disposed()).then(|| Err(error!(Unsupported, "{NOT_LOADED}")));
        };
        (!reply.is_undefined()).then(|| match property(&reply, "error").as_string() {
            Some(message) => Err(error!(Invalid, "{message}")),
            None => Ok(property(&reply, "result")),
        })
    }

    /// Stops every unanswered call at once. The next call starts a new worker.
    pub fn cancel(self) {
        self.thread.try_set_value(None);
    }

    fn send(self, request: &JsValue, transfer: &Array, settle: Function) -> Option<()> {
        let mut thread = self.thread.try_write_value()?;
        if thread.is_none() {
            *thread = self.start();
        }
        let thread = thread.as_mut()?;
        thread.worker.post_message_with_transfer(request, transfer).ok()?;
        thread.waiting.push_back(settle);
        Some(())
    }

    fn start(self) -> Option<Thread> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let worker = web_sys::Worker::new_with_options(SCRIPT, &options).ok()?;
        let listener = Closure::<dyn Fn(JsValue)>::new(move |event| self.receive(&property(&event, "data")));
        worker.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        worker.set_onerror(Some(listener.as_ref().unchecked_ref()));
        Some(Thread { worker, waiting: VecDeque::new(), _listener: listener })
    }

    /// Takes a message, or `undefined` if the script did not load.
    fn receive(self, message: &JsValue) {
        let settle_next = |reply: &JsValue| {
            let settle = self.thread.try_update_value(|thread| thread.as_mut()?.waiting.pop_front()).flatten();
            settle.map(|settle| settle.call1(&JsValue::NULL, reply))
        };
        if message.is_undefined() {
            while settle_next(&object(&[("error", NOT_LOADED.into())])).is_some() {}
            self.cancel();
        } else if let Some(progress) = property(message, "progress").as_f64() {
            self.progress.try_set(progress);
        } else {
            settle_next(message);
        }
    }
}
