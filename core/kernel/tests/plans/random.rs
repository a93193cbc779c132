//! Random problems, under each plan that can be forced.

use stridelab_base::window::Axis;
use stridelab_kernel::{
    Conv, ConvOptions, Divisor, Element, Lanes, Nan, Order, Plan, Pool, Reduce, Scratch, Tuning, reference,
};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use crate::problem::{Dice, check, error, shape};

pub const LANES: [Option<Plan>; 4] = [
    None,
    Some(Plan::Channelwise(Lanes::Channels)),
    Some(Plan::Channelwise(Lanes::Pixels)),
    Some(Plan::Channelwise(Lanes::Plane)),
];

fn tuning(dice: &mut Dice, plan: Option<Plan>) -> Tuning {
    Tuning { plan, slab: dice.pick(&[None, Some(1), Some(400)]) }
}

/// Mostly ordinary, but now and then not finite.
fn wild(dice: &mut Dice) -> f32 {
    if dice.below(60) == 0 { dice.pick(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY]) } else { dice.float() }
}

pub fn small(dice: &mut Dice) -> i32 {
    dice.below(19) as i32 - 9
}

fn huge(dice: &mut Dice) -> i32 {
    small(dice).saturating_mul(1 << 28)
}

/// Convolves with `[groups, inputs, outputs]` channels under each of `plans`, which share their scratch.
pub fn convolve<T: Element + Into<f64>>(
    dice: &mut Dice,
    axes: &[Axis],
    [groups, inputs, outputs]: [usize; 3],
    [value, weight]: [fn(&mut Dice) -> T; 2],
    plans: &[Option<Plan>],
    tolerance: f64,
) {
    let batch = dice.pick(&[1, 1, 2]);
    let input = dice.operand(&shape([batch, groups * inputs], axes, Axis::input), value);
    let filter = dice.operand(&shape([groups * outputs, inputs], axes, Axis::taps), weight);
    let bias: Vec<T> = (0..groups * outputs).map(|_| weight(dice)).collect();
    let (a, b) = (weight(dice), weight(dice));
    let clamp = (a < b && tolerance == 0.0 && dice.below(3) == 0).then_some((a, b));
    let options = ConvOptions { groups, bias: dice.pick(&[None, Some(&bias[..])]), clamp };
    let order = dice.order(axes.len() + 2);
    let expected = reference::conv(&input.view(), &filter.view(), axes, &options, Order::Axes(&order)).unwrap();
    let (view, mut scratch) = (filter.view(), Scratch::default());
    let mut conv = Conv::borrowing(&view, &options).unwrap();
    for &plan in plans {
        conv.tune(tuning(dice, plan));
        let actual = conv.apply(&input.view(), axes, Order::Axes(&order), &mut scratch).unwrap();
        assert_eq!(actual.shape(), expected.shape());
        let error = error(actual.data(), expected.data());
        assert!(
            error <= tolerance,
            "{error} by {:?}: {axes:?} {:?} {:?} {order:?}",
            conv.plan(),
            input.layout,
            filter.layout
        );
    }
}

fn dense(dice: &mut Dice) -> [usize; 3] {
    [dice.pick(&[1, 1, 2]), dice.pick(&[0, 1, 2, 3, 3, 4, 4, 5, 16]), dice.pick(&[1, 3, 4, 6, 8, 12, 17])]
}

fn depthwise(dice: &mut Dice) -> [usize; 3] {
    [dice.pick(&[1, 2, 3, 4, 7, 8, 16, 20, 35]), 1, dice.pick(&[1, 1, 1, 2, 3])]
}

#[test]
fn dense_floats_match_the_reference() {
    check(150, |dice| {
        let axes = dice.axes();
        let mut plans = vec![None, Some(Plan::Direct), Some(Plan::Reference)];
        plans.extend((0..5).map(|_| Some(Plan::Winograd([(); 2].map(|()| dice.pick(&[1, 1, 3, 4, 5, 6, 7, 8]))))));
        let (channels, value) = (dense(dice), dice.pick(&[Dice::float, Dice::float, Dice::float, wild]));
        convolve(dice, &axes, channels, [value, Dice::float], &plans, 1e-4);
    });
}

#[test]
fn depthwise_floats_match_the_reference() {
    check(150, |dice| {
        let axes = dice.axes();
        let (channels, value) = (depthwise(dice), dice.pick(&[Dice::float, Dice::float, wild]));
        convolve(dice, &axes, channels, [value, Dice::float], &LANES, 1e-4);
    });
}

#[test]
fn whole_numbers_are_exact_and_integers_wrap() {
    check(100, |dice| {
        let axes = dice.axes();
        let channels = dice.pick(&[dense as fn(&mut Dice) -> _, depthwise])(dice);
        convolve(dice, &axes, channels, [|dice| small(dice) as f32; 2], &LANES, 0.0);
        let value = dice.pick(&[small as fn(&mut Dice) -> _, huge]);
        convolve(dice, &axes, channels, [value; 2], &LANES, 0.0);
    });
}

#[test]
fn a_filter_that_is_not_finite_leaves_padding_alone() {
    check(30, |dice| {
        let axes = dice.axes();
        convolve(dice, &axes, [1, 2, 3], [Dice::float, wild], &[None], 1e-4);
    });
}

pub fn pool<T: Element + Into<f64>>(dice: &mut Dice, axes: &[Axis], value: fn(&mut Dice) -> T) {
    let (channels, batch) = (depthwise(dice)[0], dice.pick(&[1, 1, 2]));
    let input = dice.operand(&shape([batch, channels], axes, Axis::input), value);
    let order = dice.order(axes.len() + 2);
    let (nan, divisor) =
        (dice.pick(&[Nan::Propagate, Nan::Ignore]), dice.pick(&[Divisor::Inputs, Divisor::Padded, Divisor::Window]));
    let reduce = dice.pick(&[
        Reduce::Max(nan),
        Reduce::Max(nan),
        Reduce::Sum,
        Reduce::Average(divisor),
        Reduce::Average(divisor),
    ]);
    let expected = reference::pool(&input.view(), axes, reduce, Order::Axes(&order)).unwrap();
    let (_, winners) = reference::max_pool_with_indices(&input.view(), axes, nan, Order::Axes(&order)).unwrap();
    let (mut pool, mut scratch) = (Pool::new(&input.layout, axes, Order::Axes(&order)).unwrap(), Scratch::default());
    for plan in LANES {
        pool.tune(tuning(dice, plan));
        let error = error(pool.apply(&input.data, reduce, &mut scratch).unwrap().data(), expected.data());
        assert!(error == 0.0, "{error} in {reduce:?} by {plan:?}: {axes:?} {:?} {order:?}", input.layout);
        let same = pool.winners(&input.data, nan, &mut scratch).unwrap() == winners;
        assert!(same, "indices by {plan:?}: {axes:?} {:?} {order:?}", input.layout);
    }
}

#[test]
fn pooling_matches_the_reference() {
    check(150, |dice| {
        let axes = dice.axes();
        match dice.below(4) {
            0 => pool(dice, &axes, small),
            1 => pool(dice, &axes, huge),
            2 => pool(dice, &axes, |dice| (wild(dice) * 8.0).round()),
            _ => pool(dice, &axes, |dice| small(dice) as f32),
        }
    });
}
