//! TensorFlow's ops under their own names, as `tf.raw_ops`, a GraphDef and the `tf` MLIR dialect have them.

use stridelab_base::Result;

use super::{array, window};
use crate::dialect::graph::{Graph, index, unknown_op};
use crate::dialect::{Arguments, Context, Function, common, compose, function, is_among, xla};
use crate::program::Framework;
use crate::syntax::graph::Operation;
use crate::syntax::{Source, Value, graphdef};

/// Inputs come first in each signature, in the order that a graph gives them.
#[rustfmt::skip]
pub const OPS: &[Function] = &[
    function("Conv2D DepthwiseConv2dNative", "@input @filter strides padding ~use_cudnn_on_gpu explicit_paddings? data_format? dilations? ~name", window::conv),
    function("Conv3D", "@input @filter strides padding data_format? dilations? ~name", window::conv),
    function("Conv2DBackpropInput DepthwiseConv2dNativeBackpropInput", "input_sizes @filter @out_backprop strides padding ~use_cudnn_on_gpu explicit_paddings? data_format? dilations? ~name", window::conv_transpose),
    function("Conv3DBackpropInputV2", "input_sizes @filter @out_backprop strides padding data_format? dilations? ~name", window::conv_transpose),
    function("MaxPool", "@input ksize strides padding explicit_paddings? data_format? ~name", window::pool),
    function("MaxPoolV2 MaxPool3D AvgPool AvgPool3D", "@input|value ksize strides padding data_format? ~name", window::pool),
    function("MaxPoolWithArgmax", "@input ksize strides padding ~Targmax include_batch_in_index? ~name", window::pool),
    function("MaxPoolGrad MaxPoolGradV2 MaxPool3DGrad", "@orig_input @orig_output @grad ksize strides padding explicit_paddings? data_format? ~name", window::max_pool_gradient),
    function("MaxUnpooling2D", "@updates @mask pool_size strides padding", window::max_unpool),
    function("ExtractImagePatches", "@images ksizes strides rates padding ~name", window::patches),
    function("SpaceToDepth DepthToSpace", "@input block_size data_format? ~name", window::blocks),
    function("SpaceToBatchND", "@input block_shape paddings ~name", array::batch_blocks),
    function("BatchToSpaceND", "@input block_shape crops ~name", array::batch_blocks),
    function("StridedSlice", "@input begin end strides begin_mask? end_mask? ellipsis_mask? new_axis_mask? shrink_axis_mask? offset? ~name", array::strided_slice),
    function("StridedSliceGrad", "shape begin end strides @dy begin_mask? end_mask? ellipsis_mask? new_axis_mask? shrink_axis_mask? ~name", array::strided_slice_gradient),
    function("Slice", "@input begin size ~name", array::slice),
    function("Pad PadV2", "@input paddings @constant_values? ~name", array::pad),
    function("MirrorPad", "@input paddings mode ~name", array::pad),
    function("Transpose", "@x perm ~name", common::transpose),
    function("ReverseV2", "@tensor axis ~name", common::flip),
    function("Reshape", "@tensor shape ~name", common::reshape),
    function("Squeeze", "@input axis|squeeze_dims? ~name", array::squeeze),
    function("ExpandDims", "@input axis|dim ~name", expand_dims),
    function("ConcatV2", "*@values axis? ~name", array::concat),
    function("Concat", "axis|concat_dim *@values ~name", array::concat),
    function("Pack", "*@values axis? ~values_count ~name", array::pack),
    function("Split", "axis @value sizes|num_split|num_splits ~name", array::split),
    function("SplitV", "@value sizes|size_splits axis ~num_split|num_splits ~name", array::split),
    function("Tile", "@input multiples ~name", compose::tile),
    function("BroadcastTo", "@input shape ~name", compose::broadcast_to),
    function("Fill", "shape|dims @value ~index_type ~name", compose::broadcast_to),
    function("GatherV2 Gather", "@params indices axis? batch_dims? ~validate_indices ~name", compose::gather),
    function("Shape", "@input ~out_type ~name", array::shape),
    function("Range", "start limit delta ~name", common::arange),
    function("ResizeBilinear ResizeNearestNeighbor", "@images size align_corners? half_pixel_centers? ~name", array::resize),
    function("Identity Snapshot StopGradient ReadVariableOp PlaceholderWithDefault", "@input ~dtype ~name", common::unchanged),
    function("IdentityN", "*@input ~name", |_, args| args.value("input").cloned()),
    function("Cast", "@x dtype|DstT ~Truncate ~name", compose::cast),
    function("BiasAdd", "@value @bias data_format? ~name", array::bias_add),
    function("FusedBatchNorm FusedBatchNormV#", "@x @scale @offset @mean @variance epsilon? ~exponential_avg_factor data_format? is_training? ~name", array::fused_batch_norm),
    function("MatMul BatchMatMul BatchMatMulV#", "@a|x @b|y transpose_a|adj_x? transpose_b|adj_y? ~grad_a|grad_x ~grad_b|grad_y ~asymmetric_quantize_inputs ~name", array::matmul),
    function("Relu Relu6 Elu Selu Sigmoid Logistic HardSwish Tanh Softplus Softsign Exp Log Log1p Expm1 Erf Erfc Sqrt Rsqrt Abs Neg Floor Ceil Round Square Reciprocal", "@x|features ~name", compose::elementwise),
    function("Add AddV2 Sub Mul Div RealDiv Pow Maximum Minimum Prelu Less LessEqual Greater GreaterEqual Equal NotEqual", "@x @y ~incompatible_shape_error ~name", compose::elementwise),
    function("AddN", "*@inputs ~name", compose::variadic),
    function("SelectV2 Select", "@condition @t|x @e|y ~name", compose::select),
    function("ClipByValue", "@x|t @min|clip_value_min @max|clip_value_max ~name", compose::clamp),
    function("LeakyRelu", "@features alpha? ~name", compose::leaky_relu),
    function("Softmax LogSoftmax", "@logits ~name", common::softmax),
    function("Mean Sum Prod Max Min", "@input axis|reduction_indices keepdims|keep_dims? ~name", common::reduce),
    function("TopKV2", "@input k ~sorted ~index_type ~name", common::top_k),
    function("ArgMax ArgMin", "@input dimension ~output_type ~name", common::arg_extreme),
    function("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars", "@inputs min? max? num_bits? narrow_range? ~name", array::fake_quantise),
    function("XlaReduceWindow", "@operand|input @init_value window_dimensions window_strides base_dilations window_dilations padding computation ~name", xla::reduce_window),
    function("XlaSelectAndScatter", "@operand window_dimensions window_strides padding @source @init_value select scatter ~name", xla::select_and_scatter),
    function("XlaPad", "@input @padding_value low|padding_low high|padding_high interior|padding_interior ~name", xla::pad),
];

/// Drops the attributes that have no effect on the arithmetic: types that the tensors state, and tools' own notes.
pub fn drop_annotations(op: &mut Operation) {
    let types = "T U N Ta Tb Tk Tidx Tdim Tlen Tout Tperm Tshape Taxis Tcrops Tparams Tindices Tpaddings Tmultiples \
                 Tblock_shape TInput Index SrcT";
    op.attributes.retain(|field| match field.name.as_deref() {
        None => true,
        Some("device" | "name" | "attr_map") => false,
        Some(name) if name.starts_with(|first: char| first.is_ascii_uppercase()) => !is_among(name, types),
        Some(name) => !name.starts_with('_') && !name.contains('.'),
    });
}

/// Whether `text` is a GraphDef, or one of its nodes.
pub fn recognise(text: &str) -> bool {
    let starts = |line: &str, key: &str, next: &[char]| {
        line.strip_prefix(key).is_some_and(|it| it.trim_start().starts_with(next))
    };
    let mut lines = text.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with(['#', '/']));
    let first = lines.next().unwrap_or_default();
    let node =
        starts(first, "node", &['{', '<']) || starts(first, "node:", &['{']) || starts(first, "versions", &['{']);
    node || (starts(first, "name:", &['"']) && text.contains("op:"))
}

/// Reads a GraphDef.
pub fn read(source: &Source, cx: &mut Context) -> Result<Vec<Value>> {
    let mut block = graphdef::parse(source)?;
    block.operations.iter_mut().for_each(drop_annotations);
    let lookup = |op: &Operation| match Function::find(OPS, &op.name) {
        Some(function) => Ok((function, None)),
        None => Err(unknown_op(op, &op.name, &[OPS])),
    };
    cx.builder.set_framework(Framework::TensorFlow);
    Graph { functions: &[], places: &index(&[]), lookup: &lookup, closed: false }.read(cx, &block)
}

/// `ExpandDims`, whose axis may be a list of one.
fn expand_dims(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (input, axis) = (cx.input(args)?, compose::one(args.value("axis")?)?);
    common::with_new_axis(cx, input, axis).map(Value::from)
}
