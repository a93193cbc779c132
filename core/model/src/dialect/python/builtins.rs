//! Built-in functions, and those of the standard library that models use for their settings.

use stridelab_base::{Result, Span, bail, ensure};

use super::arithmetic::{real, too_large, whole};
use super::heap::{Family, Object, id};
use super::{Evaluator, Site, names, text};
use crate::dialect::{Arguments, is_among};
use crate::syntax::{Field, Kind, Value};

/// The names that [`Evaluator::builtin`] reads.
pub const BUILTINS: &str = "print console.log range len int float bool str repr list tuple dict enumerate zip reversed sum \
    min max abs round pow divmod isinstance type getattr setattr hasattr super any all map slice iter next callable \
    OrderedDict collections.OrderedDict partial functools.partial typing.cast torch.Size tf.TensorShape nn.utils._pair \
    math.ceil math.floor math.sqrt math.prod math.pow math.log math.log2 math.min math.max math.round math.abs \
    Float32Array Int32Array Int8Array Uint8Array";

fn truncated(number: f64) -> Result<Kind> {
    if number.abs() < 9e18 { Ok(Kind::Int(number as i64)) } else { Err(too_large()) }
}

impl Evaluator<'_, '_> {
    pub fn builtin(&mut self, path: &str, mut fields: Vec<Field>, span: Span) -> Result<Value> {
        let name = path.rsplit('.').next().unwrap_or(path);
        if name == "partial" && !fields.is_empty() {
            let callee = fields.remove(0).value;
            return Ok(self.make(Object::Partial(callee, fields), span));
        }
        if name != "setattr" && fields.iter().any(|field| field.value.kind == Kind::Opaque) {
            return Ok(Kind::Opaque.at(span));
        }
        if matches!(name, "dict" | "OrderedDict") {
            return self.gather(fields, span);
        }
        if let Some(keyword) =
            fields.iter().find(|field| field.name.is_some() && !field.is("start") && !field.is("strict"))
        {
            return Arguments::bind(name, "", vec![keyword.clone()], span).map(|_| Kind::None.at(span));
        }
        let values: Vec<Value> =
            fields.into_iter().filter(|field| !field.is("strict")).map(|field| field.value).collect();
        let kind = match (name, &values[..]) {
            ("super", [] | [_, _]) => return Ok(self.above(span)),
            (_, [items]) if name.ends_with("Array") && self.listed(items).is_some() => items.kind.clone(),
            _ if name.ends_with("Array") => Kind::Opaque,
            ("cast", [_, value]) => value.kind.clone(),
            ("len", [value]) => match value.kind {
                Kind::Tensor(tensor) => {
                    self.cx.shape(tensor)?.first().copied().flatten().map_or(Kind::Unknown, Kind::Int)
                }
                _ => Kind::Int(
                    self.listed(value).map(<[_]>::len).map_or_else(|| self.items(value).map(|it| it.len()), Ok)? as i64,
                ),
            },
            ("bool", [value]) => self.truth(value)?.map_or(Kind::Opaque, Kind::Bool),
            ("str" | "repr", [value]) => Kind::Str(self.spell(value)?),
            ("callable", [value]) => Kind::Bool(matches!(value.kind, Kind::Word(_) | Kind::Object(_))),
            ("type", [value]) => self.type_of(value),
            ("isinstance", [value, classes]) => {
                let classes = self.listed(classes).map_or_else(|| vec![classes.clone()], <[_]>::to_vec);
                self.cx.spend(classes.len())?;
                Kind::Bool(classes.iter().any(|class| self.is_instance(value, class)))
            }
            ("setattr", [owner, name, value]) => {
                self.set_attribute(owner, &names::checked(name.text()?)?, value.clone()).map(|()| Kind::None)?
            }
            ("hasattr", [owner, name]) => {
                Kind::Bool(self.find_attribute(owner, &names::checked(name.text()?)?, span)?.is_some())
            }
            ("getattr", [owner, name]) => return self.attribute(owner, &names::checked(name.text()?)?, span),
            ("getattr", [owner, name, default]) => {
                return Ok(self
                    .find_attribute(owner, &names::checked(name.text()?)?, span)?
                    .unwrap_or(default.clone()));
            }
            ("slice", [stop]) => return self.slice(&[Kind::None.at(span), stop.clone()], span),
            ("slice", [_, _] | [_, _, _]) => return self.slice(&values, span),
            ("pow", [base, exponent]) => return self.binary("**", base, exponent, span),
            ("divmod", [a, b]) => {
                let parts = vec![self.binary("//", a, b, span)?, self.binary("%", a, b, span)?];
                return Ok(self.tuple(parts, span));
            }
            ("_pair", [value]) if id(value).is_none() => return Ok(self.tuple(vec![value.clone(); 2], span)),
            (_, [number, rest @ ..]) if is_among(name, "int float abs round ceil floor sqrt log log2") => {
                self.numeric(name, number, rest.first())?
            }
            _ => return self.over_items(name, &values, span),
        };
        Ok(kind.at(span))
    }

    fn numeric(&mut self, name: &str, value: &Value, second: Option<&Value>) -> Result<Kind> {
        let number = match &value.kind {
            Kind::Unknown => return Ok(Kind::Unknown),
            Kind::Tensor(_) => return Ok(Kind::Opaque),
            Kind::Str(digits) if digits.len() < 64 => digits.parse().map_err(|_| value.mismatch("a number"))?,
            _ => real(value)?,
        };
        match (name, whole(value), second) {
            ("log", _, Some(base)) => Ok(Kind::Float(number.ln() / real(base)?.ln())),
            (.., Some(_)) => Ok(Kind::Opaque),
            ("float", ..) => Ok(Kind::Float(number)),
            ("sqrt", ..) => Ok(Kind::Float(number.sqrt())),
            ("log", ..) => Ok(Kind::Float(number.ln())),
            ("log2", ..) => Ok(Kind::Float(number.log2())),
            ("abs", Some(whole), _) => whole.checked_abs().map(Kind::Int).ok_or_else(too_large),
            ("abs", ..) => Ok(Kind::Float(number.abs())),
            (_, Some(whole), _) => Ok(Kind::Int(whole)),
            ("ceil", ..) => truncated(number.ceil()),
            ("floor", ..) => truncated(number.floor()),
            ("round", ..) => truncated(if self.javascript { (number + 0.5).floor() } else { number.round_ties_even() }),
            _ => truncated(number),
        }
    }

    /// `dict(...)`
    fn gather(&mut self, fields: Vec<Field>, span: Span) -> Result<Value> {
        let dictionary = self.make(Object::Dict(Vec::new()), span);
        for Field { name, value, span } in fields {
            let entries = match name {
                Some(name) => vec![(text(&name, span), value)],
                None => self.entries(&value)?,
            };
            entries.into_iter().try_for_each(|(key, value)| self.insert(&dictionary, key, value))?;
        }
        Ok(dictionary)
    }

    /// The functions that make or fold a sequence.
    fn over_items(&mut self, name: &str, values: &[Value], span: Span) -> Result<Value> {
        let items = match (name, values) {
            ("list" | "tuple", []) => Vec::new(),
            ("list" | "tuple" | "iter" | "Size" | "TensorShape" | "_pair", [items]) => self.items(items)?,
            ("reversed", [items]) => self.items(items)?.into_iter().rev().collect(),
            ("range", [_] | [_, _] | [_, _, _]) => self.range(values, span)?,
            ("enumerate", [items, start @ ..]) => {
                let (first, mut pairs) = (start.first().map_or(Ok(0), Value::int)?, self.items(items)?);
                for (at, item) in pairs.iter_mut().enumerate() {
                    *item = self.tuple(vec![Kind::Int(first.saturating_add(at as i64)).at(span), item.clone()], span);
                }
                pairs
            }
            ("zip", _) => {
                let columns = values.iter().map(|items| self.items(items)).collect::<Result<Vec<_>>>()?;
                let rows = 0..columns.iter().map(Vec::len).min().unwrap_or(0);
                rows.map(|row| self.tuple(columns.iter().map(|column| column[row].clone()).collect(), span)).collect()
            }
            ("map", [function, items]) => {
                let mut items = self.items(items)?;
                for item in &mut items {
                    *item = self.call(function, vec![Field::positional(item.clone())], Site::implied(span))?;
                }
                items
            }
            ("min" | "max", [_, _, ..]) => return self.fold(name, values.to_vec(), span),
            ("sum" | "prod" | "min" | "max" | "any" | "all", [items, start @ ..]) => {
                let items = [start.to_vec(), self.items(items)?].concat();
                return self.fold(name, items, span);
            }
            _ => bail!(Unsupported, "`{name}` with {} arguments is not read here", values.len()),
        };
        Ok(self.make(Object::List { items, tuple: !matches!(name, "list" | "map") }, span))
    }

    fn range(&mut self, values: &[Value], span: Span) -> Result<Vec<Value>> {
        let number = |at: usize, default| values.get(at).map_or(Ok(default), Value::int);
        let (start, stop) = if values.len() == 1 { (0, number(0, 0)?) } else { (number(0, 0)?, number(1, 0)?) };
        let step = number(2, 1)?;
        ensure!(step != 0, Invalid, "a range's step cannot be 0");
        let count = if (stop > start) == (step > 0) { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
        self.cx.spend(count.saturating_mul(3).try_into().unwrap_or(usize::MAX))?;
        Ok((0..count as i64).map(|at| Kind::Int(start.wrapping_add(at.wrapping_mul(step))).at(span)).collect())
    }

    fn fold(&mut self, name: &str, items: Vec<Value>, span: Span) -> Result<Value> {
        if matches!(name, "any" | "all") {
            let truths = items.iter().map(|item| self.truth(item)).collect::<Result<Vec<_>>>()?;
            let decisive =
                truths.into_iter().find(|&truth| truth != Some(name == "all")).unwrap_or(Some(name == "all"));
            return Ok(decisive.map_or(Kind::Opaque, Kind::Bool).at(span));
        }
        let mut items = items.into_iter();
        let Some(mut total) = items.next() else {
            ensure!(matches!(name, "sum" | "prod"), Invalid, "`{name}` needs at least one value");
            return Ok(Kind::Int((name == "prod").into()).at(span));
        };
        for item in items {
            total = match name {
                "sum" | "prod" => self.binary(if name == "sum" { "+" } else { "*" }, &total, &item, span)?,
                _ => match self.compare(if name == "min" { "<" } else { ">" }, &item, &total, span)?.kind {
                    Kind::Bool(better) => [total, item][usize::from(better)].clone(),
                    _ => Kind::Opaque.at(span),
                },
            };
        }
        Ok(total)
    }

    pub fn type_of(&self, value: &Value) -> Kind {
        Kind::Word(
            match (&value.kind, self.object(value)) {
                (_, Some(Object::Layer { settings, .. })) => &settings.name,
                (_, Some(Object::Instance(instance))) => match instance.class {
                    Some(class) => return Kind::Object(class),
                    None if instance.family == Family::KerasSequential => "keras.Sequential",
                    None => "nn.Sequential",
                },
                (_, Some(Object::List { tuple: true, .. })) => "tuple",
                (_, Some(Object::List { .. })) => "list",
                (_, Some(Object::Dict(_))) => "dict",
                (Kind::Bool(_), _) => "bool",
                (Kind::Int(_) | Kind::Unknown, _) => "int",
                (Kind::Float(_), _) => "float",
                (Kind::Str(_), _) => "str",
                (Kind::Tensor(_), _) => "Tensor",
                _ => "object",
            }
            .into(),
        )
    }

    fn is_instance(&self, value: &Value, class: &Value) -> bool {
        let wanted = self.path_of(class).unwrap_or_else(|| "".into());
        let last = |path: &str| String::from(path.rsplit('.').next().unwrap_or_default());
        match (self.type_of(value), last(&wanted).as_str()) {
            (_, "Module" | "Layer") => self.is_model(value),
            (_, "Sequential") => self.sequence_of(value).is_some(),
            (Kind::Object(own), _) => self.lineage(Some(own)).any(|own| Some(own) == id(class)),
            (_, "Sequence" | "Iterable") => self.listed(value).is_some(),
            (Kind::Word(own), "_BatchNorm") => own.starts_with("nn.BatchNorm"),
            (Kind::Word(own), wanted) => last(&own) == wanted || (&*own, wanted) == ("bool", "int"),
            _ => false,
        }
    }
}
