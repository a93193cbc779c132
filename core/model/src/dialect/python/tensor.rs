//! Tensors in a script: which values become operands, and a tensor's operators, subscripts, attributes and methods.

use stridelab_base::{Result, Span, bail, ensure, error};

use super::heap::{Object, id};
use super::resolve::nearest;
use super::{Evaluator, GLOBALS, Site, names};
use crate::dialect::binder::Signature;
use crate::dialect::readers::libraries;
use crate::dialect::{Function, Library, Tensor, common, compose, is_among};
use crate::program::{Call, Framework, Op, Role, Shown};
use crate::syntax::python::Argument;
use crate::syntax::{Field, Kind, Value};

/// The attributes that mark an undefined name as a tensor.
pub const ATTRIBUTES: &str = "shape ndim T mT";

impl<'a> Evaluator<'a, '_> {
    /// Makes an operand of what stands for a tensor from outside the text, and of each such item of a list.
    pub fn operand(&mut self, value: Value) -> Result<Value> {
        let Some(items) = self.listed(&value) else { return self.single_operand(value) };
        let mut items = items.to_vec();
        self.cx.spend(items.len())?;
        for item in &mut items {
            *item = self.single_operand(item.clone())?;
        }
        Ok(self.list(items, value.span))
    }

    fn single_operand(&mut self, value: Value) -> Result<Value> {
        let span = value.span;
        let tensor = match (&value.kind, id(&value).map(|id| &mut self.heap[id])) {
            (Kind::Undefined(_), _) => self.cx.tensor(&value)?,
            (Kind::Opaque, _) => self.cx.tensor(&Kind::Undefined(self.quote(span).into()).at(span))?,
            (_, Some(super::Slot { object: Object::Input { shape, element, tensor }, name, .. })) => match *tensor {
                Some(tensor) => tensor,
                None => {
                    let name = name.as_deref().unwrap_or("input");
                    *tensor.insert(self.cx.builder.operand(name, Role::Named, *element, Some(shape.clone()), span)?)
                }
            },
            _ => return Ok(value),
        };
        Ok(Kind::Tensor(tensor).at(span))
    }

    /// Lets data from code that is not read be the input of the first layer only. Later, it would hide a layer.
    pub fn require_first(&self, value: &Value) -> Result<()> {
        self.cx.count(if value.kind == Kind::Opaque { self.cx.builder.program().nodes.len() } else { 0 });
        self.require_certain()?;
        let hides = value.kind == Kind::Opaque && !self.only_prepares();
        if hides { Err(value.mismatch("a tensor")) } else { Ok(()) }
    }

    /// Whether working on a tensor here only looks at a result that the text has already computed.
    fn only_looks(&self) -> bool {
        self.uncertain.is_some() || (self.printing && (self.subject.result.is_some() || self.scope != GLOBALS))
    }

    fn open(&mut self, name: &str, span: Span) {
        self.cx.builder.layer(name, None, Call { span, callee: Site::implied(span).callee, arguments: Vec::new() });
    }

    fn made(&mut self, tensor: Result<Tensor>, span: Span) -> Result<Value> {
        let value = Kind::Tensor(tensor?).at(span);
        self.note_result(&value);
        Ok(value)
    }

    pub fn tensor_operator(&mut self, symbol: &str, left: &Value, right: &Value, span: Span) -> Result<Value> {
        if self.only_looks() {
            return Ok(Kind::Opaque.at(span));
        }
        let (left, right) = (self.single_operand(left.clone())?, self.single_operand(right.clone())?);
        let (left, right) = (self.export(&left)?, self.export(&right)?);
        let name = match symbol {
            "+" => "add",
            "-" => "subtract",
            "*" => "multiply",
            "/" => "divide",
            "**" => "power",
            "@" => "matmul",
            "<" => "less",
            "<=" => "less_equal",
            ">" => "greater",
            ">=" => "greater_equal",
            "==" => "equal",
            "!=" => "not_equal",
            _ => bail!(Unsupported, "`{symbol}` is not read for tensors"),
        };
        self.open(name, span);
        let tensor = match compose::operator(name) {
            Some(operator) => common::operate(&mut self.cx, operator, &left, &right),
            None => {
                let (left, right) = (self.cx.tensor(&left)?, self.cx.tensor(&right)?);
                common::product(&mut self.cx, left, right)
            }
        };
        self.made(tensor, span)
    }

    /// In PyTorch, `x += y` changes the tensor itself, so it cannot change its shape.
    pub fn update_in_place(&mut self, old: &Value, new: &Value) -> Result<()> {
        let (Kind::Tensor(_), &Kind::Tensor(new), Some(Framework::PyTorch)) = (&old.kind, &new.kind, self.framework)
        else {
            return Ok(());
        };
        let old = self.cx.tensor(old)?;
        if let (Some(before), Some(after)) = (self.cx.builder.shape(old), self.cx.builder.shape(new)) {
            let kept = before.len() == after.len()
                && before.iter().zip(after).all(|(a, b)| a.is_none() || b.is_none() || a == b);
            ensure!(kept, Invalid, "a tensor of shape {} cannot become {} in place", Shown(before), Shown(after));
        }
        self.cx.overwrite(old, new);
        Ok(())
    }

    pub fn tensor_subscript(&mut self, tensor: Tensor, index: &Value, span: Span) -> Result<Value> {
        if self.only_looks() {
            return Ok(Kind::Opaque.at(span));
        }
        let index = self.export(index)?;
        let backwards =
            |item: &&Value| matches!(&item.kind, Kind::Slice(parts) if matches!(parts[2].kind, Kind::Int(..0)));
        if let Some(item) = index.items().iter().find(backwards)
            && self.framework.or(self.suggested) == Some(Framework::PyTorch)
        {
            return Err(error!(Invalid, "PyTorch does not slice with a negative step; use `torch.flip`").at(item.span));
        }
        self.open("slice", span);
        let sliced = self.cx.tensor(&tensor.into()).and_then(|tensor| common::subscript(&mut self.cx, tensor, &index));
        self.made(sliced, span)
    }

    pub fn tensor_attribute(&mut self, tensor: Tensor, name: &str, span: Span) -> Result<Option<Value>> {
        Ok(Some(match name {
            "shape" => self.import(Value::from_extents(&self.cx.shape(tensor)?, span).kind, span),
            "ndim" => Kind::Int(self.cx.shape(tensor)?.len() as i64).at(span),
            "data" => Kind::Tensor(tensor).at(span),
            "dtype" | "dataType" => Kind::Word(self.cx.builder.element(tensor).name().into()).at(span),
            "device" | "grad" | "grad_fn" | "requires_grad" | "is_cuda" | "name" => Kind::Opaque.at(span),
            "T" | "mT" if self.only_looks() => Kind::Opaque.at(span),
            "T" | "mT" => {
                let mut order: Vec<usize> = (0..self.cx.shape(tensor)?.len()).collect();
                let kept = if name == "T" { 0 } else { order.len().saturating_sub(2) };
                order[kept..].reverse();
                self.open("transpose", span);
                let transposed =
                    self.cx.tensor(&tensor.into()).and_then(|it| self.cx.apply(Op::Transpose(order), &[it]));
                self.made(transposed, span)?
            }
            _ => return Ok(None),
        }))
    }

    pub fn is_tensor_method(&self, name: &str) -> bool {
        libraries(".").any(|library| Function::find(library.functions, name).is_some())
    }

    pub fn tensor_method(
        &mut self,
        tensor: &Value,
        name: &str,
        arguments: &'a [Argument],
        site: Site,
    ) -> Result<Value> {
        let measures = is_among(name, "size dim numel");
        if is_among(name, "item tolist backward retain_grad") || (self.only_looks() && !measures) {
            return Ok(Kind::Opaque.at(site.span));
        }
        if let (&Kind::Tensor(tensor), "get_shape") = (&tensor.kind, name) {
            return self.attribute(&tensor.into(), &"shape".into(), site.span);
        }
        self.cx.spend(40)?;
        let own = self.framework.or(self.suggested);
        let find = |library: &'static Library| Some((library.framework, Function::find(library.functions, name)?));
        // A tensor that no framework has touched may be NumPy's, whose methods are JAX's.
        let numpy = self.uses_numpy && self.framework.is_none();
        let whose = if numpy { Some(Framework::Jax) } else { own };
        let preferred = whose.and_then(|whose| libraries(".").find(|library| library.framework == whose));
        let Some((framework, function)) = preferred.into_iter().chain(libraries(".")).find_map(find) else {
            let refusal = error!(Unsupported, "the tensor method `{name}` is not read").at(site.callee);
            return Err(match nearest(name, &mut libraries(".").flat_map(|library| library.functions)) {
                Some(meant) => refusal.advise(format_args!("did you mean `{meant}`?")),
                None => refusal,
            });
        };
        if !numpy {
            self.suggested = names::prevailing(own, Some(framework));
        }
        let signature = Signature::new(function.signature);
        let fields = self.arguments(vec![Field::positional(tensor.clone())], arguments, Some(&signature))?;
        self.call_library(function, name, signature, fields, site)
    }
}
