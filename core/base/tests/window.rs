//! Every small axis, against cells laid out one by one.

use stridelab_base::ErrorKind;
use stridelab_base::window::{Adaptive, Axis, Cell, Field, Padding, Rounding, Window};

fn grid<const N: usize>(ranges: [std::ops::RangeInclusive<i64>; N]) -> Vec<[i64; N]> {
    ranges.iter().enumerate().fold(vec![[0; N]], |points, (at, range)| {
        let set = |mut point: [i64; N], value| {
            point[at] = value;
            point
        };
        points.iter().flat_map(|&point| range.clone().map(move |value| set(point, value))).collect()
    })
}

fn small_axes() -> impl Iterator<Item = (Window, Axis)> {
    grid([0..=5, 1..=3, 1..=4, 1..=3, 1..=4, -2..=3, -2..=3]).into_iter().flat_map(|point| {
        let [input, taps, stride, dilation, input_dilation, before, after] = point;
        [Rounding::Floor, Rounding::Ceil, Rounding::CeilInside].map(|rounding| {
            let padding = Padding::Explicit(before, after);
            let window = Window { taps, stride, dilation, input_dilation, padding, rounding };
            (window, window.over(input).unwrap())
        })
    })
}

/// What each window holds, found by writing the padded cells out.
fn windows(axis: &Axis) -> Vec<Vec<Cell>> {
    let mut cells = vec![Cell::Padding; 10];
    for input in 0..axis.input() {
        cells.extend((1..axis.input_dilation()).filter(|_| input > 0).map(|_| Cell::Inserted));
        cells.push(Cell::Input(input));
    }
    cells.resize((cells.len() as i64 + axis.after()) as usize, Cell::Padding);
    cells.resize(100, Cell::Overhang);
    let cells = &cells[(10 - axis.before()) as usize..];
    let window = |output| cells[(output * axis.stride()) as usize..].iter().step_by(axis.dilation() as usize);
    (0..axis.output()).map(|output| window(output).take(axis.taps() as usize).copied().collect()).collect()
}

/// Every (output, tap, input).
fn triples(axis: &Axis) -> Vec<(i64, i64, i64)> {
    let mut found = vec![];
    for (output, window) in (0..).zip(windows(axis)) {
        for (tap, cell) in (0..).zip(window) {
            assert_eq!(axis.cell(axis.position(output, tap)), cell, "{axis:?}");
            if let Cell::Input(input) = cell {
                found.push((output, tap, input));
            }
        }
    }
    found
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort();
    items
}

#[test]
fn output_counts_the_windows() {
    for (window, axis) in small_axes() {
        let slack = if window.rounding == Rounding::Floor { 0 } else { window.stride - 1 };
        let starts = (0..).map(|output| output * window.stride);
        let mut starts: Vec<i64> = starts.take_while(|start| start + axis.span() <= axis.padded() + slack).collect();
        if window.rounding == Rounding::CeilInside {
            starts.pop_if(|start| *start >= axis.before() + axis.dilated_input());
        }
        assert_eq!(axis.output(), starts.len() as i64, "{window:?} {axis:?}");
    }
}

#[test]
fn reads_meets_readers_and_phases_agree_with_the_cells() {
    for (_, axis) in small_axes() {
        let expected = triples(&axis);
        let reads = |axis: Axis| (0..axis.output()).flat_map(move |o| axis.reads(o).map(move |(t, i)| (o, t, i)));
        assert_eq!(sorted(reads(axis)), expected, "{axis:?}");
        assert_eq!(sorted((0..axis.taps()).flat_map(|t| axis.meets(t).map(move |(o, i)| (o, t, i)))), expected);
        assert_eq!(sorted((0..axis.input()).flat_map(|i| axis.readers(i).map(move |(o, t)| (o, t, i)))), expected);
        let phased = axis.phases().flat_map(|phase| {
            assert_eq!(phase.axis.input_dilation(), 1);
            let (outputs, taps) = (phase.outputs, phase.taps);
            reads(phase.axis).map(move |(o, t, i)| (outputs.0 + o * outputs.1, taps.0 + t * taps.1, i))
        });
        assert_eq!(sorted(phased), expected, "{axis:?}");
        assert_eq!(axis.phases().map(|phase| phase.axis.output()).sum::<i64>(), axis.output());
    }
}

#[test]
fn interior_and_divisor_agree_with_the_cells() {
    for (_, axis) in small_axes() {
        for (output, window) in (0..).zip(windows(&axis)) {
            let inside = window.iter().all(|cell| matches!(cell, Cell::Input(_) | Cell::Inserted));
            assert_eq!(axis.interior().contains(&output), inside, "{axis:?}");
            let counted = window.iter().filter(|&&cell| cell != Cell::Overhang).count();
            assert_eq!(axis.taps_within_padding(output), counted as i64, "{axis:?}");
        }
    }
}

#[test]
fn same_padding_is_the_least_that_gives_the_size() {
    for [input, taps, stride, dilation] in grid([1..=9, 1..=5, 1..=4, 1..=3]) {
        let over = |padding| Window { stride, dilation, padding, ..Window::new(taps) }.over(input).unwrap();
        let wanted = (input + stride - 1) / stride;
        let total = (0..).find(|&total| over(Padding::Explicit(0, total)).output() == wanted).unwrap();
        assert_eq!(over(Padding::SameUpper), over(Padding::Explicit(total / 2, total - total / 2)));
        assert_eq!(over(Padding::SameLower), over(Padding::Explicit(total - total / 2, total / 2)));
    }
}

#[test]
fn a_transposed_window_is_the_stamps_of_the_flipped_kernel() {
    for [input, taps, stride, dilation, front, back] in grid([1..=4, 1..=3, 1..=3, 1..=2, -1..=2, -2..=2]) {
        let window = Window { stride, dilation, ..Window::new(taps) };
        let axis = window.transposed((front, back)).over(input).unwrap();
        assert_eq!(axis.output(), (window.stamped(input) - front - back).max(0));
        assert_eq!(axis.crop(), (front, back));
        let stamps = grid([0..=input - 1, 0..=taps - 1]).into_iter();
        let stamps = stamps.map(|[i, t]| (i * stride + t * dilation - front, taps - 1 - t, i));
        assert_eq!(sorted(stamps.filter(|stamp| (0..axis.output()).contains(&stamp.0))), triples(&axis));
    }
}

#[test]
fn adaptive_windows_and_their_readers_agree() {
    for [input, output] in grid([1..=14, 1..=14]) {
        let axis = Adaptive::new(input, output).unwrap();
        for [i, o] in grid([0..=input - 1, 0..=output - 1]) {
            assert_eq!(axis.reads(o).contains(&i), axis.readers(i).contains(&o));
        }
        assert_eq!((0..output).map(|o| axis.reads(o).count() as i64).max(), Some(axis.widest()));
        if let Some(plain) = axis.uniform() {
            assert_eq!(plain.output(), output);
            assert!((0..output).all(|o| plain.reads(o).map(|(_, i)| i).eq(axis.reads(o))), "{axis:?}");
        }
    }
}

#[test]
fn a_field_spans_what_two_windows_read() {
    let windows = grid([1..=3, 1..=2, 1..=2, 1..=3]).into_iter();
    let windows: Vec<Window> = windows
        .map(|[taps, stride, dilation, input_dilation]| Window {
            stride,
            dilation,
            input_dilation,
            ..Window::new(taps)
        })
        .collect();
    let then = |field: &Field, window: &Window| {
        field.then((window.input_dilation, window.stride), &|output| window.reads_unbounded(0, output)).unwrap()
    };
    for (first, second) in windows.iter().flat_map(|first| windows.iter().map(move |second| (first, second))) {
        let inner = first.over(40).unwrap();
        let outer = second.over(inner.output()).unwrap();
        let seen = |output| sorted(outer.reads(output).flat_map(|(_, cell)| inner.reads(cell)).map(|(_, i)| i));
        let widest = (0..outer.output()).map(seen).filter_map(|cells| Some(cells.last()? - cells[0] + 1)).max();
        let field = then(&then(&Field::input(), first), second);
        assert_eq!(field.size(), widest.unwrap() as f64, "{first:?} {second:?}");
        let rate = (first.stride * second.stride) as f64 / (first.input_dilation * second.input_dilation) as f64;
        assert_eq!(field.jump(), rate);
    }
}

#[test]
fn refusals_give_the_numbers() {
    assert_eq!(Window::new(5).fit(3).unwrap_err().message(), "a window of 5 does not fit 3 padded cells");
    assert_eq!(Window { stride: 0, ..Window::new(1) }.over(3).unwrap_err().kind(), ErrorKind::Invalid);
    let huge = Window { dilation: i32::MAX.into(), ..Window::new(i32::MAX.into()) };
    assert_eq!(huge.over(3).unwrap_err().kind(), ErrorKind::Limit);
}
