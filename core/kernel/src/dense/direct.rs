//! The direct sum. Each output pixel is a row of the product, read from the input or from a padded piece of it.

use stridelab_base::Result;

use super::gemm::{self, Row, Segments};
use super::writes_in_place;
use crate::copy::advance;
use crate::filter::Filter;
use crate::scratch::Scratch;
use crate::simd::Lane;
use crate::task::{Frame, Task, Track};

/// Elements that a block of pixels reads or writes: a quarter of a small second-level cache.
const BLOCK: usize = 32 << 10;

/// Elements of one group's packed weights.
pub fn packed_len(task: &Task) -> usize {
    (task.taps() * task.channels.count + 1).saturating_mul(task.filters.next_multiple_of(4))
}

/// Packs one group's weights as `[panel][bias, then d, h, w, i][lane]`.
pub fn pack<T: Lane>(filter: &Filter<'_, T>, packed: &mut [T]) {
    let (mut done, depth) = (0, filter.depth() + 1);
    for width in gemm::panels(filter.outputs()) {
        filter.pack(done, 4 * width, &mut packed[done * depth..]);
        done += 4 * width;
    }
}

/// About how many cycles `task` takes.
pub fn cycles(task: &Task) -> f32 {
    let depth = (task.taps() * task.channels.count) as f32;
    let segments = (task.tracks[0].taps * task.tracks[1].taps) as f32;
    gemm::cycles(task.batch.count * task.pixels(), task.filters) * (depth + 2.0 * segments + 3.0)
}

/// Computes one group.
pub fn run<T: Lane>(task: &Task, packed: &[T], input: &[T], output: &mut [T], scratch: &mut Scratch<T>) -> Result<()> {
    let (channels, pixel) = (task.channels.count, task.filters.next_multiple_of(4));
    let unpadded = task.tracks.iter().all(|track| track.cells == (0, track.reach(track.outputs)));
    let adjacent = task.channels.from == 1 || channels == 1;
    // Short segments are slow, so a few channels are staged if that joins them to their neighbours'.
    let joined = channels >= 16 || task.tracks[2].taps == 1 || task.tracks[2].from == channels as isize;
    let reads_in_place = unpadded && adjacent && joined && task.tracks.iter().all(|track| track.dilation == 1);
    let writes_in_place = writes_in_place(task);

    let [depth, height, width] =
        task.tracks.map(|track| Track { outputs: track.outputs.div_ceil(track.dilation), dilation: 1, ..track });
    let read = (channels * depth.taps).saturating_mul(height.stride).saturating_mul(width.stride);
    let block = (BLOCK / read.max(pixel)).clamp(48, 384).min(task.batch.count * task.pixels());
    // Windows that lie far apart are staged singly, without the cells between them.
    let most = |track: &Track, most: usize| match track.stride > 4 * track.taps && !reads_in_place {
        true => 1,
        false => track.outputs.div_ceil(track.outputs.div_ceil(most.max(1))),
    };
    let columns = most(&width, block);
    let rows = most(&height, block / columns);
    let frame = Frame::packed([depth.taps, height.reach(rows), width.reach(columns)], channels);
    let pieces = (block / (rows * columns)).max(1);

    let mut segments = Segments { offsets: vec![0], length: channels };
    for (track, staged) in task.tracks.iter().zip(frame.steps).rev() {
        segments.repeat(track.taps, if reads_in_place { track.from } else { staged as isize });
    }
    let staged = scratch.staged.room(if reads_in_place { 0 } else { frame.len().saturating_mul(pieces) })?;
    let results =
        scratch.results.room(if writes_in_place { 0 } else { (pieces * rows * columns).saturating_mul(pixel) })?;
    let mut pending: Vec<(Task, usize)> = Vec::with_capacity(pieces);
    let mut table: Vec<Row> = Vec::with_capacity(pieces * rows * columns);

    let mut take = |piece: Option<&Task>| {
        if let Some(piece) = piece {
            let (mut moved, at) = (*piece, pending.len() * frame.len());
            if !reads_in_place {
                moved = piece.gather(input, &mut staged[at..], &frame, T::default());
                moved.input += at;
            }
            if !writes_in_place {
                moved = moved.redirected(table.len() * pixel, pixel);
            }
            pending.push((*piece, moved.output));
            list_rows(&moved, &mut table);
            if pending.len() < pieces {
                return;
            }
        }
        let (inputs, target) =
            (if reads_in_place { input } else { &*staged }, if writes_in_place { &mut *output } else { &mut *results });
        gemm::multiply(inputs, &table, &segments, packed, task.filters, target);
        for (piece, at) in pending.iter().filter(|_| !writes_in_place) {
            piece.scatter(&piece.redirected(*at, pixel), results, output);
        }
        pending.clear();
        table.clear();
    };
    task.each_undilated(&mut |phase| phase.each_piece([rows, columns], &mut |piece| take(Some(piece))));
    take(None);
    Ok(())
}

/// Adds a row of the product for each of the piece's pixels.
fn list_rows(piece: &Task, table: &mut Vec<Row>) {
    let [_, height, width] = &piece.tracks;
    for y in 0..height.outputs {
        let (from, to) = (piece.input_at([0, y * height.stride, 0]), piece.output_at([0, y, 0]));
        let row = |x| Row { from: advance(from, x * width.stride, width.from), to: advance(to, x, width.to) };
        table.extend((0..width.outputs).map(row));
    }
}
