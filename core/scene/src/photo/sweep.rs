//! A filter with one of its settings running through a range, for an animation.

use stridelab_base::window::Window;
use stridelab_model::program::{Op, Pool, Spread};

use super::Filter;
use crate::options::{Edit, choice};

choice! {
    /// The setting that changes, along both axes.
    Sweep {
        /// The step between windows.
        Stride = "stride", "Stride";
        /// The step between taps.
        Dilation = "dilation", "Dilation";
        /// The window's taps. A kernel takes its preset's weights at each size.
        Size = "size", "Kernel size";
    }
}

impl Filter {
    fn windows_mut(&mut self) -> &mut [Window] {
        match &mut self.op {
            Op::Conv(conv) => &mut conv.windows,
            Op::Pool(Pool { spread: Spread::Sliding(windows), .. }) | Op::SelectAndScatter(_, windows, _) => windows,
            Op::Unpool(unpool) => &mut unpool.windows,
            _ => &mut [],
        }
    }

    /// Each frame's caption and filter. There are none for an adaptive pool, which has no such settings.
    pub fn sweep(&self, sweep: Sweep) -> Vec<(String, Self)> {
        let values: &[i64] = match sweep {
            Sweep::Stride if matches!(&self.op, Op::Conv(conv) if conv.transposed.is_some()) => &[1, 2, 3, 4],
            Sweep::Stride | Sweep::Dilation => &[1, 2, 3, 4, 6, 8, 12, 16],
            Sweep::Size => &[3, 5, 7, 9, 11, 13, 15],
        };
        let frame = |&value: &i64| {
            let mut filter = self.clone();
            filter.windows_mut().first()?;
            for window in filter.windows_mut() {
                match sweep {
                    Sweep::Stride => window.stride = value,
                    Sweep::Dilation => window.dilation = value,
                    Sweep::Size => window.taps = value,
                }
            }
            if let Some(&first) = self.weights.first().filter(|_| sweep == Sweep::Size) {
                let weight =
                    |at| Edit { value: self.preset.value(0, &[value; 2], &[at / value, at % value]) as f32, ..first };
                filter.weights = (0..value * value).map(weight).collect();
            }
            Some((format!("{} {value}", sweep.title()), filter))
        };
        values.iter().filter_map(frame).collect()
    }
}
