//! The playground and the `<stride-lab>` element, as Leptos components.
//!
//! Everything shows one [`State`](state::State). The [`page`] keeps it in the address and the element in its
//! attributes. Components arrange and draw; what can be worked out without a DOM is in `stridelab-core`.
//!
//! [`controls`] are shared with the element, so they never touch `location`, `body` or document ids.
#![forbid(unsafe_code)]

pub mod browser;
pub mod controls;
pub mod diagram;
pub mod on_demand;
pub mod page;
pub mod reading;
pub mod shared;
pub mod state;
pub mod views;
pub mod worker;
