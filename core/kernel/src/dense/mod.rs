//! Convolutions in which each output channel reads several input channels: one group at a time, as a matrix product.

pub mod direct;
mod gemm;
pub mod winograd;

use crate::task::Task;

/// Whether results can go straight to the output, a whole vector of channels at a time.
fn writes_in_place(task: &Task) -> bool {
    let aligned = task.tracks.iter().all(|track| track.outputs == 1 || track.to % 4 == 0);
    task.channels.to == 1 && task.filters.is_multiple_of(4) && aligned
}
