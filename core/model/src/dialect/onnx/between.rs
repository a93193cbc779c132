//! ONNX's activations and other short ops, where its attributes or defaults are its own.

use stridelab_base::{Result, ensure};

use crate::dialect::{Arguments, Context, common, compose};
use crate::program::{Function, Op, Operator};
use crate::syntax::Value;

fn inference(args: &Arguments) -> Result<()> {
    ensure!(!args.flag("training_mode", false)?, Unsupported, "`{}` is read only in inference", args.name);
    Ok(())
}

pub(super) fn selu(cx: &mut Context, args: &Arguments) -> Result<Value> {
    if args.any(&["alpha", "gamma"]).is_none() {
        return common::unary(cx, args);
    }
    let (input, alpha) = (cx.input(args)?, args.float("alpha", 1.673_263_2)? as f32);
    let curved = cx.apply(Op::Unary(Function::Elu(alpha)), &[input])?;
    compose::with_number(cx, Operator::Multiply, curved, args.float("gamma", 1.050_701)?).map(Value::from)
}

pub(super) fn dropout(cx: &mut Context, args: &Arguments) -> Result<Value> {
    inference(args).and_then(|()| common::identity(cx, args))
}

pub(super) fn batch_norm(cx: &mut Context, args: &Arguments) -> Result<Value> {
    inference(args).and_then(|()| compose::batch_norm(cx, args, 1, 1e-5))
}

pub(super) fn cast_like(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, like) = (cx.input(args)?, compose::tensor(cx, args, 1)?);
    common::convert(cx, input, Some(cx.builder.element(like)))
}

pub(super) fn hard_sigmoid(cx: &mut Context, args: &Arguments) -> Result<Value> {
    common::map(cx, args, Function::HardSigmoid(args.float("alpha", 0.2)? as f32, args.float("beta", 0.5)? as f32))
}

pub(super) fn thresholded_relu(cx: &mut Context, args: &Arguments) -> Result<Value> {
    common::map(cx, args, Function::Threshold(args.float("alpha", 1.0)? as f32, 0.0))
}

pub(super) fn gelu(cx: &mut Context, args: &Arguments) -> Result<Value> {
    common::map(
        cx,
        args,
        if args.choice("approximate", "none tanh")? == "tanh" { Function::GeluTanh } else { Function::Gelu },
    )
}

pub(super) fn top_k(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (k, axis, largest) = (compose::one(args.value("k")?)?, args.int("axis", -1)?, args.flag("largest", true)?);
    let input = cx.input(args)?;
    cx.apply(Op::TopK { k, axis, largest }, &[input]).map(|values| cx.with_indices(values))
}
