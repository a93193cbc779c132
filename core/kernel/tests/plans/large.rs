//! Jobs of several pieces, blocks and passes, and jobs that are nearly all padding.

use stridelab_base::window::{Axis, Padding, Window};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use crate::problem::{Dice, check};
use crate::random::{LANES, convolve, pool, small};

/// Two axes with "same" padding, each given as `[input, taps, stride, dilation]`.
fn same(axes: [[i64; 4]; 2]) -> Vec<Axis> {
    let axis = |[input, taps, stride, dilation]: [i64; 4]| {
        Window { stride, dilation, padding: Padding::SameUpper, ..Window::new(taps) }.fit(input).unwrap()
    };
    axes.map(axis).to_vec()
}

#[test]
fn long_rows_and_long_dilations_span_pieces() {
    check(12, |dice| {
        let (stride, dilation) = dice.pick(&[(1, 1), (2, 1), (1, 70), (3, 2)]);
        let long = [dice.pick(&[530, 1100]), 3, stride, dilation];
        let axes = same(dice.pick(&[[long, [3, 1, 1, 1]], [[3, 2, 1, 1], long]]));
        let channels = dice.pick(&[[1, 1, 1], [3, 1, 1], [4, 1, 1], [1, 2, 4]]);
        convolve(dice, &axes, channels, [Dice::float; 2], &LANES, 1e-4);
    });
}

#[test]
fn large_windows_are_pooled_in_two_passes() {
    check(12, |dice| {
        let axes = same([(); 2].map(|()| dice.pick(&[[9, 9, 1, 1], [35, 35, 35, 1], [14, 7, 2, 2], [40, 33, 20, 1]])));
        pool(dice, &axes, |dice| small(dice) as f32);
    });
}

#[test]
fn huge_padding_and_steps_cost_only_their_inputs() {
    let far = 1 << 29;
    let padded = Window { stride: far, padding: Padding::Explicit(far, far), ..Window::new(2) };
    let spread = Window { stride: far, input_dilation: far / 2, ..Window::new(2) };
    check(4, |dice| {
        let axes = [padded.fit(3).unwrap(), spread.fit(4).unwrap()];
        convolve(dice, &axes, [1, 9, 16], [small; 2], &[None], 0.0);
        pool(dice, &[Window { taps: far, ..padded }.fit(3).unwrap()], small);
    });
}
