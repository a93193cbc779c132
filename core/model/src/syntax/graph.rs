//! What MLIR, ONNX and GraphDef text have in common: named tensors, and ops that lead from some to others.

use std::rc::Rc;

use stridelab_base::limits::{RANK, SETTING_ELEMENTS};
use stridelab_base::{Result, Span, ensure};

use super::{Field, Kind};
use crate::program::{Element, Extent, Shown, Type, volume};

/// A tensor's name, where it is used or defined.
#[derive(Clone, Debug, Default)]
pub struct Name {
    /// As written, without a result number. It is empty for an optional tensor that is left out.
    pub text: Rc<str>,
    /// Which of the results of that name it means: 1 in `%0#1` and in `pool:1`.
    pub index: usize,
    /// The type that the text gives it here.
    pub declared: Option<Type>,
    /// Where it is written.
    pub span: Span,
    /// Where its type is written, if that is a tensor's.
    pub typed: Option<Span>,
    /// What its elements stand for, if that type is a quantised one.
    pub quantised: Option<Rc<Quantisation>>,
}

/// The parameters of an MLIR type such as `!quant.uniform<i8:f32, 0.5:-3>`.
#[derive(Debug, Default, PartialEq)]
pub struct Quantisation {
    /// One scale, or one for each index of `axis`.
    pub scales: Vec<f64>,
    /// A zero point for each scale.
    pub zeros: Vec<f64>,
    /// The axis that they vary along.
    pub axis: Option<usize>,
    /// The lowest and highest stored numbers, where they are not those of the element type.
    pub range: Option<(f64, f64)>,
}

impl Name {
    /// The name of a tensor that a FileCheck pattern does not name. Each use of it is another tensor.
    pub const ANONYMOUS: &str = "%?";

    /// A name without a result number or a type.
    pub fn new(text: &str, span: Span) -> Self {
        Self { text: text.into(), span, ..Self::default() }
    }

    /// The same name with the type of `other`.
    #[must_use]
    pub fn typed_as(&self, other: &Self) -> Self {
        Self {
            declared: other.declared.clone(),
            typed: other.typed,
            quantised: other.quantised.clone(),
            ..self.clone()
        }
    }
}

/// A tensor that is written out.
#[derive(Clone, Debug)]
pub struct Literal {
    /// Its elements' type.
    pub element: Element,
    /// Its extents.
    pub shape: Vec<i64>,
    /// Every element, or one that stands for all, or none where the text elides them.
    pub elements: Vec<f64>,
}

impl Literal {
    /// A literal of a `declared` type, which `elements` must fill unless one `stands_for_all`.
    pub fn new(declared: &Type, elements: Vec<f64>, stands_for_all: bool) -> Result<Self> {
        let extents: &[Extent] = declared.shape.as_deref().unwrap_or(&[None]);
        let (shape, count): (Vec<i64>, _) = (extents.iter().flatten().copied().collect(), elements.len());
        ensure!(shape.len() == extents.len(), Invalid, "a constant must have a known shape, not {}", Shown(extents));
        let fits = count == 0 || (count == 1 && stands_for_all) || volume(extents) == Some(count as i64);
        ensure!(fits, Invalid, "a constant of shape {} cannot hold {count} elements", Shown(extents));
        Ok(Self { element: declared.element, shape, elements })
    }
}

/// A small tensor as a setting: nested lists of numbers, unknown where `elements` are missing or are NaN among whole
/// numbers. A large one is unknown as a whole.
pub fn nested(element: Element, shape: &[i64], elements: &[f64], span: Span) -> Kind {
    let cells = shape.iter().fold(1_i64, |cells, &extent| cells.saturating_mul(extent.max(1)));
    let [extent, inner @ ..] = shape else {
        return match elements.first() {
            Some(&number) if element == Element::Float32 || number.fract().abs() > 0.0 => Kind::Float(number),
            Some(&number) if !number.is_nan() => Kind::Int(number as i64),
            _ => Kind::Unknown,
        };
    };
    if cells > SETTING_ELEMENTS as i64 || shape.len() > RANK {
        return Kind::Unknown;
    }
    let each = (cells / extent.max(&1)) as usize;
    let row = |at: usize| if elements.len() > 1 { elements.get(at * each..(at + 1) * each) } else { Some(elements) };
    Kind::List((0..*extent as usize).map(|at| nested(element, inner, row(at).unwrap_or(&[]), span).at(span)).collect())
}

/// The element type that any of the three formats calls `name`, and its size in bytes if its data can be read.
pub fn element(name: &str) -> (Element, usize) {
    match name {
        "f32" | "float" | "DT_FLOAT" | "float32" => (Element::Float32, 4),
        "i32" | "si32" | "int32" | "DT_INT32" => (Element::Int32, 4),
        "i64" | "si64" | "int64" | "DT_INT64" | "index" => (Element::Int32, 8),
        "i8" | "si8" | "int8" | "DT_INT8" => (Element::Int8, 1),
        "ui8" | "u8" | "uint8" | "DT_UINT8" => (Element::Uint8, 1),
        _ => (Element::Other, 0),
    }
}

/// Reads little-endian elements of `size` bytes. Those of an unknown size are left out.
pub(super) fn decode(bytes: &[u8], (element, size): (Element, usize)) -> Vec<f64> {
    let number = |chunk: &[u8]| {
        let bits = chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match element {
            Element::Float32 => f64::from(f32::from_bits(bits as u32)),
            Element::Uint8 => bits as f64,
            _ => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
        }
    };
    if size == 0 { Vec::new() } else { bytes.chunks(size).map(number).collect() }
}

/// Reads one number of a literal: as the scanner reads any, or `inf`, `nan`, `true` or `false`.
pub(super) fn number(scanner: &mut super::Scanner) -> Result<f64> {
    let mut ahead = *scanner;
    let word = ahead.word_with("+-.").unwrap_or_default();
    let number = match word {
        "true" => 1.0,
        "false" => 0.0,
        _ => word.parse().map_err(|_| scanner.expected("a number"))?,
    };
    *scanner = ahead;
    Ok(number)
}

/// One op. A function is an op whose one region is its body.
#[derive(Clone, Debug, Default)]
pub struct Operation {
    /// As its format has it: `stablehlo.pad`, `Conv`.
    pub name: Rc<str>,
    /// The name of this node, of this function, or of the function that it calls.
    pub label: Option<Rc<str>>,
    /// The tensors that it reads.
    pub inputs: Vec<Name>,
    /// The names of its results, each with how many results it stands for.
    pub outputs: Vec<(Name, usize)>,
    /// The types that the text declares for its results. Their names play no part.
    pub results: Vec<Name>,
    /// Its settings. Those that a custom form gives without a name have none.
    pub attributes: Vec<Field>,
    /// The tensor that a constant holds.
    pub literal: Option<Literal>,
    /// The ops inside it.
    pub regions: Vec<Block>,
    /// Where its name is.
    pub callee: Span,
    /// Where all of it is, but for the names of its results.
    pub span: Span,
}

impl Operation {
    /// The op that ends a block and gives its `results`.
    pub fn returning(results: Vec<Name>) -> Self {
        Self { name: "return".into(), inputs: results, ..Self::default() }
    }

    /// The constant called `name`.
    pub fn constant(name: Name, literal: Literal) -> Self {
        Self { span: name.span, outputs: vec![(name, 1)], literal: Some(literal), ..Self::default() }
    }

    /// Its name without its dialect's.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    /// Whether it ends a block.
    pub fn returns(&self) -> bool {
        matches!(self.short_name(), "return" | "yield" | "fetch")
    }

    /// The attribute with this name.
    pub fn attribute(&self, name: &str) -> Option<&super::Value> {
        self.attributes.iter().find(|field| field.is(name)).map(|field| &field.value)
    }
}

/// Ops in the order in which they run.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The tensors that it is given.
    pub parameters: Vec<Name>,
    /// Its ops.
    pub operations: Vec<Operation>,
}
