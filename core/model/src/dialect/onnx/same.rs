//! Where "same" padding in ONNX's pools is not what the specification says.
//!
//! onnxruntime and the reference implementation both let the padding go negative when the stride is above the window.
//! onnxruntime also leaves the dilation out of it, and the reference rounds `SAME_LOWER`'s extent down. Mostly they
//! then differ from each other, and the specification stands. Where they agree, theirs is the framework's answer.

use stridelab_base::window::{Padding, Rounding, Window, div_ceil};
use stridelab_base::{Result, ensure};

use crate::dialect::Arguments;

/// The windows that both implementations slide over `extents`, if those are not the `specified` ones.
pub fn as_implemented(args: &Arguments, specified: &[Window], extents: &[i64]) -> Result<Option<Vec<Window>>> {
    let rounding = if args.flag("ceil_mode", false)? { Rounding::CeilInside } else { Rounding::Floor };
    let (mut windows, mut extents_agree, mut starts_agree, mut differs, mut empty) =
        (Vec::new(), true, true, false, false);
    for (window, &cells) in specified.iter().zip(extents).filter(|(it, _)| !matches!(it.padding, Padding::Explicit(..)))
    {
        let (axis, lower) = (window.over(cells)?, window.padding == Padding::SameLower);
        let total = (axis.output() - 1) * window.stride + window.taps - cells;
        let before = (total + i64::from(lower)) / 2;
        let runtime = Window { padding: Padding::Explicit(before, total - before), rounding, ..*window };
        let slid = runtime.over(cells)?;
        if &*args.name != "MaxPool" {
            // The reference refuses ceil mode here whatever the extents.
            let fits = rounding == Rounding::Floor || div_ceil(slid.padded() - slid.span(), window.stride) >= -1;
            ensure!(
                fits,
                Invalid,
                "with `ceil_mode`, a dilated window of {} does not fit {} padded cells; leave `ceil_mode` out",
                slid.span(),
                slid.padded()
            );
            continue;
        }
        let outputs = if lower { cells / window.stride } else { axis.output() };
        extents_agree &= slid.output() == outputs;
        starts_agree &= ((outputs - 1) * window.stride + window.span() - cells).div_euclid(2) == before;
        differs |= (before, outputs) != (axis.before(), axis.output());
        empty |= outputs == 0;
        let after = (outputs - 1) * window.stride + window.span() - before - cells;
        windows.push(Window { padding: Padding::Explicit(before, after), ..*window });
    }
    Ok((extents_agree && (starts_agree || empty) && differs).then_some(windows))
}
