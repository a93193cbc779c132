//! What a change does to the settings. Other settings give way where they must.

use stridelab_base::limits::EXTENT;
use stridelab_base::{Result, ensure, error};

use super::{AxisSettings, Change, Number, Operation, PaddingRule, Settings};
use crate::program::Fill;

impl Settings {
    /// The settings after `change`, if they describe a layer whose windows fit its input.
    pub fn changed(&self, change: Change) -> Result<Self> {
        let mut new = self.clone();
        let within = |value: i64, least: i64| {
            ensure!(value >= least, Invalid, "this must be at least {least}, not {value}");
            ensure!(value <= EXTENT, Limit, "{value} is past the limit of {EXTENT}");
            Ok(value)
        };
        let of_input = matches!(change, Change::Rank(_) | Change::ChannelsIn(_) | Change::Number(Number::Input, ..));
        ensure!(self.first || !of_input, Invalid, "the layers before this one set its input");
        match change {
            Change::Operation(operation) => new.become_operation(operation),
            Change::Rank(rank) => {
                ensure!((1..=3).contains(&rank), Invalid, "a layer has 1 to 3 spatial axes, not {rank}");
                new.axes = (0..rank).map(|axis| self.axes[(axis + self.axes.len()).saturating_sub(rank)]).collect();
            }
            Change::Number(number, axis, value) => {
                ensure!(self.operation.has(number), Invalid, "{} has no such setting", self.operation.title());
                let value = within(value, number.least())?;
                new.axes
                    .iter_mut()
                    .enumerate()
                    .filter(|it| axis.is_none_or(|axis| axis == it.0))
                    .for_each(|it| it.1[number] = value);
                if matches!(number, Number::Before | Number::After | Number::OutputPadding) {
                    new.padding = PaddingRule::Custom;
                }
            }
            Change::Padding(rule) => {
                let side = |was: i64| match rule {
                    PaddingRule::Valid => 0,
                    _ if self.axes.iter().all(|axis| axis[Number::Before].max(axis[Number::After]) == 0) => 1,
                    _ => was,
                };
                for axis in &mut new.axes {
                    (axis[Number::Before], axis[Number::After]) =
                        (side(axis[Number::Before]), side(axis[Number::After]));
                }
                (new.padding, new.ceil_mode) = (rule, self.ceil_mode && rule != PaddingRule::Same);
            }
            Change::Fill(fill) => new.fill = fill,
            Change::CeilMode(on) => {
                (new.ceil_mode, new.padding) = (on, if on { PaddingRule::Custom } else { self.padding })
            }
            Change::CountPadding(on) => new.count_padding = on,
            Change::ChannelsIn(count) => new.channels_in = within(count, 1)?,
            Change::ChannelsOut(count) => new.channels_out = within(count, 1)?,
            Change::Groups(groups) => {
                new.groups = within(groups, 1)?;
                let grown = |channels: i64| stridelab_base::window::div_ceil(channels, groups) * groups;
                (new.channels_in, new.channels_out) = (grown(self.channels_in), grown(self.channels_out));
                let inputs = self.channels_in;
                ensure!(
                    self.first || inputs == new.channels_in,
                    Invalid,
                    "{inputs} channels cannot be split into {groups} groups"
                );
            }
        }
        new.tidy(change)?;
        let slide = new.slide(None);
        slide.windows().iter().try_for_each(stridelab_base::window::Window::check)?;
        for (window, axis) in slide.form.plain_windows().unwrap_or_default().iter().zip(&new.axes) {
            window.fit(axis[Number::Input])?;
        }
        new.resolved().ok_or_else(|| error!(Invalid, "these settings describe no layer"))
    }

    fn become_operation(&mut self, operation: Operation) {
        let slid = self.operation.slides();
        for axis in &mut self.axes {
            let (input, mut fresh) = (axis[Number::Input], AxisSettings::new(axis[Number::Input]));
            if !operation.slides() {
                fresh[Number::Output] = if slid { (input + 1) / 2 } else { axis[Number::Output] };
            } else if !slid {
                (fresh[Number::Kernel], fresh[Number::Stride]) = (input.min(2), input.min(2));
            }
            let kept = [Number::Kernel, Number::Stride, Number::Dilation, Number::Before, Number::After];
            kept.into_iter().filter(|&it| slid && operation.has(it)).for_each(|number| fresh[number] = axis[number]);
            // An unpooling is told its pool's windows, and a framework's own takes no uneven padding.
            if operation == Operation::Unpool {
                (fresh[Number::Before], fresh[Number::After]) = (0, 0);
                fresh[Number::Kernel] = fresh[Number::Kernel].min(input);
            }
            *axis = fresh;
        }
        if !slid || !operation.slides() || operation == Operation::Unpool {
            self.padding = PaddingRule::Valid;
        }
        self.operation = operation;
    }

    /// Drops what the operation does not have, and keeps the groups and the output padding possible.
    fn tidy(&mut self, change: Change) -> Result<()> {
        let operation = self.operation;
        self.ceil_mode &= operation.rounds();
        self.count_padding &= operation == Operation::AveragePool;
        if operation != Operation::Convolution {
            self.fill = Fill::Constant;
        }
        if !operation.has_filter() {
            (self.channels_out, self.groups) = (self.channels_in, 1);
        } else if self.channels_in % self.groups != 0 || self.channels_out % self.groups != 0 {
            self.groups = 1;
        }
        for axis in &mut self.axes {
            let (extra, stride) = (axis[Number::OutputPadding], axis[Number::Stride]);
            let asked = matches!(change, Change::Number(Number::OutputPadding, ..));
            ensure!(
                !asked || extra < stride,
                Invalid,
                "the output padding, {extra}, must be less than the stride, {stride}"
            );
            axis[Number::OutputPadding] = extra.min(stride - 1);
        }
        Ok(())
    }
}
