//! What every framework's text is read into: a graph of a few general ops.
//!
//! A [`Layer`] is one call as the user wrote it. It expands to one or more [`Node`]s, each an [`Op`] on [`Value`]s. Ops
//! keep their intent ("same", ceil mode, transposed), and extents may be unknown. The [`Builder`] checks each op and
//! infers its shape as it is added, so a finished [`Program`] can fail only on its data or for want of memory.

mod builder;
mod conv;
mod fold;
mod index;
mod infer;
mod op;
mod pool;
mod resize;
mod shape;

pub use builder::{Builder, Given};
pub use conv::{Conv, Groups, Whole};
pub use index::{Index, Pick};
pub use op::{Blocks, Edge, Fill, Function, Op, Operator, Size};
pub use pool::{Divisor, Pool, Reduction, Select, Spread, Unpool};
pub use resize::{Coordinates, Interpolation, Nearest, Resize, Scale};
pub use shape::{Dims, Element, Extent, Shown, Type, axis_index, known, volume};

use std::ops::Range;

use stridelab_base::Span;

/// A framework whose text stridelab reads and writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is its own name")]
pub enum Framework {
    #[default]
    PyTorch,
    Keras,
    TensorFlow,
    Jax,
    Onnx,
    WebNn,
    StableHlo,
    TfMlir,
    TfLite,
}

impl Framework {
    /// Every framework.
    pub const ALL: [Self; 9] = [
        Self::PyTorch,
        Self::Keras,
        Self::TensorFlow,
        Self::Jax,
        Self::Onnx,
        Self::WebNn,
        Self::StableHlo,
        Self::TfMlir,
        Self::TfLite,
    ];

    /// Its name in the API, such as `"pytorch"`.
    pub const fn id(self) -> &'static str {
        ["pytorch", "keras", "tensorflow", "jax", "onnx", "webnn", "stablehlo", "tf-mlir", "tflite"][self as usize]
    }

    /// Its name in prose, such as "PyTorch".
    pub const fn title(self) -> &'static str {
        ["PyTorch", "Keras", "TensorFlow", "JAX", "ONNX", "WebNN", "StableHLO", "TF MLIR", "TFLite"][self as usize]
    }

    /// The framework with this [`id`](Self::id).
    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|framework| framework.id() == id)
    }
}

/// A tensor in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Value(usize);

impl Value {
    /// Values are numbered from 0 in the order in which they are made.
    pub const fn index(self) -> usize {
        self.0
    }
}

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// The operand with this index.
    Operand(usize),
    /// The text: every element in row-major order, or one that stands for all, or none where the text elides them.
    Constant(Vec<f64>),
    /// The node with this index.
    Node(usize),
}

/// What an operand is to the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Any tensor that the text names and does not define. How it is used says what it is.
    Named,
    /// A weight or bias that a layer holds. It counts as a parameter.
    Parameter,
    /// A tensor that a layer holds and that its framework does not count, such as PyTorch's running mean.
    Buffer,
}

/// A tensor that the text uses and does not define.
#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    /// As the text has it, or made up: `input`, `conv1.weight`.
    pub name: String,
    /// What it is to the model.
    pub role: Role,
    /// The tensor.
    pub value: Value,
    /// Where it first appears, or the layer that holds it.
    pub span: Span,
    /// Whether the text or the layer's settings fix its whole shape.
    pub stated: bool,
}

/// One op applied to values.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// What it does.
    pub op: Op,
    /// In the order that the op's documentation gives.
    pub inputs: Vec<Value>,
    /// One, or values and then indices.
    pub outputs: Vec<Value>,
    /// The layer that it is part of.
    pub layer: usize,
    /// Whether its inputs' ranks were known when it was checked. Ranks that are assumed later need not fit it.
    pub ranked: bool,
}

/// One argument or attribute of a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// The parameter that it was bound to, in the framework's own words.
    pub parameter: &'static str,
    /// The keyword, unless it was given by position.
    pub keyword: Option<Span>,
    /// The expression, where the call has it.
    pub value: Span,
}

/// The text that holds a layer's settings: `nn.Conv2d(3, 8, 3)`, and not the `self.conv(x)` that applies it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The whole call, or the whole op.
    pub span: Span,
    /// What is called, as written: `nn.Conv2d`.
    pub callee: Span,
    /// In the order of the text.
    pub arguments: Vec<Argument>,
}

/// One call as the user wrote it.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// The framework's name for it, without its module: `Conv2d`, `max_pool`, `stablehlo.convolution`.
    pub name: String,
    /// What the text calls it, if anything: `layer1.0.conv1`.
    pub label: Option<String>,
    /// Where its settings are.
    pub call: Call,
    /// Its nodes, of which there is at least one.
    pub nodes: Range<usize>,
}

/// Something that surprises people, or a way in which two layers differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// A fixed name, such as `"uneven-padding"`.
    pub kind: &'static str,
    /// Whole sentences. The first can stand as a heading.
    pub message: String,
    /// The layer that it is about.
    pub layer: Option<usize>,
}

/// A checked graph. Nodes come after the nodes that they read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// Whose text it was.
    pub framework: Framework,
    /// In the order in which the text first has them.
    pub operands: Vec<Operand>,
    /// The ops.
    pub nodes: Vec<Node>,
    /// The calls.
    pub layers: Vec<Layer>,
    /// What the framework gives back, in its order.
    pub results: Vec<Value>,
    /// What only the reader could notice.
    pub notes: Vec<Note>,
    /// Each place where the text writes a value's type, such as `tensor<1x8xf32>`. An edit makes them follow.
    pub types: Vec<(Value, Span)>,
    /// The steps that reading its script took. It tells a search how many readings it can afford.
    pub effort: usize,
    values: Vec<(Type, Origin)>,
}

impl Program {
    /// How many values there are.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Every value, in the order of their indices.
    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.values.len()).map(Value)
    }

    /// The element type and shape of `value`.
    pub fn type_of(&self, value: Value) -> &Type {
        &self.values[value.0].0
    }

    /// The extents of `value`, if its rank is known.
    pub fn shape(&self, value: Value) -> Option<&[Extent]> {
        self.type_of(value).shape.as_deref()
    }

    /// Where `value` comes from.
    pub fn origin(&self, value: Value) -> &Origin {
        &self.values[value.0].1
    }

    /// The node that makes `value`.
    pub fn producer(&self, value: Value) -> Option<&Node> {
        match *self.origin(value) {
            Origin::Node(node) => Some(&self.nodes[node]),
            _ => None,
        }
    }

    /// The one number that every element of `value` is, where the text says so.
    pub fn uniform(&self, value: Value) -> Option<f64> {
        let source = self.before(value, |op| op.rearranges() || *op == Op::Identity);
        let Origin::Constant(elements) = self.origin(source) else { return None };
        elements.first().copied().filter(|first| elements.iter().all(|other| other.to_bits() == first.to_bits()))
    }

    /// Follows `value` back through the first inputs of ops that pass `test`.
    pub fn before(&self, mut value: Value, test: fn(&Op) -> bool) -> Value {
        while let Some(&input) = self.producer(value).filter(|node| test(&node.op)).and_then(|it| it.inputs.first()) {
            value = input;
        }
        value
    }

    /// The nodes of a layer.
    pub fn nodes_of(&self, layer: &Layer) -> &[Node] {
        &self.nodes[layer.nodes.clone()]
    }
}
