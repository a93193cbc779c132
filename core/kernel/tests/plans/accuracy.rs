//! Winograd's method is chosen where it pays, and never where it would spoil a result. Nor does a clamp.

use stridelab_base::tensor::View;
use stridelab_base::window::{Padding, Window};
use stridelab_kernel::{Conv, ConvOptions, Order, Plan, Scratch, Tuning, conv};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use crate::problem::{Dice, error};

const CHANNELS: usize = 32;
const SIDE: usize = 24;

/// The planner's choice for a 3x3 layer, and how far its results are from the direct sum's.
fn against_direct(
    mut value: impl FnMut(&mut Dice, usize) -> f32,
    mut weight: impl FnMut(&mut Dice, usize) -> f32,
) -> (Plan, f64) {
    let dice = &mut Dice(1);
    let input: Vec<f32> = (0..CHANNELS * SIDE * SIDE).map(|at| value(dice, at)).collect();
    let filter: Vec<f32> = (0..CHANNELS * CHANNELS * 9).map(|at| weight(dice, at)).collect();
    let input = View::contiguous(&input, &[1, CHANNELS, SIDE, SIDE]).unwrap();
    let filter = View::contiguous(&filter, &[CHANNELS, CHANNELS, 3, 3]).unwrap();
    let axes = [Window { padding: Padding::VALID, ..Window::new(3) }.fit(SIDE as i64).unwrap(); 2];
    let [(plan, chosen), (_, direct)] = [None, Some(Plan::Direct)].map(|plan| {
        let mut conv = Conv::new(&filter, &ConvOptions::default()).unwrap();
        conv.tune(Tuning { plan, slab: None });
        let result = conv.apply(&input, &axes, Order::ChannelsLast, &mut Scratch::default()).unwrap();
        (conv.plan().unwrap(), result)
    });
    (plan, error(chosen.data(), direct.data()))
}

#[test]
fn ordinary_data_takes_winograd_and_keeps_its_results() {
    for shift in [0.0, 1.0] {
        let (plan, error) = against_direct(|dice, _| dice.float() + shift, |dice, _| dice.float());
        assert!(matches!(plan, Plan::Winograd(_)) && error > 0.0 && error < 3e-5, "{plan:?} {error}");
    }
}

#[test]
fn one_nan_or_infinity_stays_within_its_windows() {
    for odd in [f32::NAN, f32::INFINITY, 1e38] {
        let (_, error) = against_direct(|dice, at| if at == 300 { odd } else { dice.float() }, |dice, _| dice.float());
        assert_eq!(error, 0.0);
    }
}

#[test]
fn small_results_of_large_inputs_are_summed_directly() {
    let edge = |_: &mut Dice, at: usize| [0.3, 0.0, -0.3][at % 3];
    assert_eq!(against_direct(|dice, _| 1000.0 + dice.float(), edge).1, 0.0);
}

#[test]
fn whole_numbers_are_summed_directly() {
    let whole = |dice: &mut Dice, _| dice.below(5) as f32;
    assert_eq!(against_direct(whole, whole).1, 0.0);
    assert!(against_direct(|dice, _| dice.float(), whole).1 > 0.0);
}

#[test]
fn a_clamp_keeps_a_nan() {
    let values = [f32::NAN, -1.0, 7.0, 2.0, f32::INFINITY].repeat(301);
    let (input, filter) =
        (View::contiguous(&values, &[1, 1, 1505]).unwrap(), View::contiguous(&[1.0], &[1, 1, 1]).unwrap());
    let options = ConvOptions { clamp: Some((0.0, 6.0)), ..ConvOptions::default() };
    let result = conv(&input, &filter, &[Window::new(1).fit(1505).unwrap()], &options, Order::ChannelsFirst).unwrap();
    assert_eq!(error(result.data(), &[f32::NAN, 0.0, 6.0, 2.0, 6.0].repeat(301)), 0.0);
}
