//! Lists, tuples, dictionaries and strings: iteration, subscripts and methods.

use stridelab_base::{Result, Span, bail, ensure, error};

use super::arithmetic::whole;
use super::heap::{Entries, Object, id};
use super::{Evaluator, text};
use crate::program::Index;
use crate::syntax::{Field, Kind, Value};

fn position(index: &Value, length: usize) -> Result<usize> {
    let at = whole(index).map_or_else(|| index.int(), Ok)?;
    let outside = |_| error!(Invalid, "index {at} is outside a list of {length}").at(index.span);
    Ok(Index::At(at).pick(length as i64).map_err(outside)?.start as usize)
}

impl Evaluator<'_, '_> {
    /// What a loop over `value` meets.
    pub fn items(&mut self, value: &Value) -> Result<Vec<Value>> {
        if let Kind::Str(letters) = &value.kind {
            self.cx.spend(4 * letters.len())?;
        }
        let items: Vec<Value> = match (&value.kind, self.object(value)) {
            (_, Some(Object::List { items, .. })) => items.clone(),
            (_, Some(Object::Dict(entries))) => entries.iter().map(|(key, _)| key.clone()).collect(),
            (Kind::Str(letters), _) => {
                letters.chars().map(|it| text(it.encode_utf8(&mut [0; 4]), value.span)).collect()
            }
            (Kind::Tensor(_), _) => {
                return Err(error!(Unsupported, "a tensor is not unpacked or looped over; subscript it").at(value.span));
            }
            _ => {
                let children = self.sequence_of(value).ok_or_else(|| value.mismatch("a list"))?;
                children.iter().map(|(_, child)| child.clone()).collect()
            }
        };
        if let Some(model) = id(value).filter(|_| self.is_model(value)) {
            self.heap[model].used = true;
        }
        self.cx.spend(2 * items.len())?;
        Ok(items)
    }

    /// The keys and values of a dictionary, or of a list of pairs.
    pub fn entries(&mut self, value: &Value) -> Result<Entries> {
        if let Some(Object::Dict(entries)) = self.object(value) {
            let entries = entries.clone();
            return self.cx.spend(entries.len()).map(|()| entries);
        }
        let pair = |item: &Value| match self.listed(item) {
            Some([key, value]) => Ok((key.clone(), value.clone())),
            _ => Err(item.mismatch("a key and a value")),
        };
        let entries: Result<Vec<_>> =
            self.listed(value).ok_or_else(|| value.mismatch("a dictionary"))?.iter().map(pair).collect();
        self.cx.spend(entries.as_ref().map_or(0, Vec::len)).and(entries)
    }

    /// The entries of a dictionary, and which of them has `key`.
    fn find(&mut self, dictionary: &Value, key: &Value) -> Result<(&mut Entries, Option<usize>)> {
        let Some(Object::Dict(entries)) = id(dictionary).map(|id| &mut self.heap[id].object) else {
            return Err(dictionary.mismatch("a dictionary"));
        };
        let length = match &key.kind {
            Kind::Str(text) => text.len(),
            Kind::Int(_) | Kind::Bool(_) | Kind::None | Kind::Word(_) => 0,
            _ => return Err(key.mismatch("a string or a whole number")),
        };
        self.cx.spend((1 + entries.len() / 8).saturating_mul(1 + length / 64))?;
        let found = entries.iter().position(|(held, _)| held.kind == key.kind);
        Ok((entries, found))
    }

    pub fn lookup(&mut self, dictionary: &Value, key: &Value) -> Result<Option<Value>> {
        self.find(dictionary, key).map(|(entries, found)| found.map(|at| entries[at].1.clone()))
    }

    pub fn insert(&mut self, dictionary: &Value, key: Value, value: Value) -> Result<()> {
        match self.find(dictionary, &key)? {
            (entries, Some(at)) => entries[at].1 = value,
            (entries, None) => entries.push((key, value)),
        }
        Ok(())
    }

    /// `start:stop:step` of these parts.
    pub fn slice(&mut self, parts: &[Value], span: Span) -> Result<Value> {
        let part = |at: usize| match parts.get(at) {
            Some(part) if matches!(part.kind, Kind::Slice(_) | Kind::Object(_)) => Err(part.mismatch("a whole number")),
            part => Ok(part.cloned().unwrap_or(Kind::None.at(span))),
        };
        Ok(Kind::Slice(Box::new([part(0)?, part(1)?, part(2)?])).at(span))
    }

    pub fn subscript(&mut self, owner: &Value, index: &Value, span: Span) -> Result<Value> {
        match (&owner.kind, self.object(owner), &index.kind) {
            (Kind::Opaque, ..) | (_, Some(_), Kind::Opaque) => return Ok(Kind::Opaque.at(span)),
            (&Kind::Tensor(tensor), ..) => return self.tensor_subscript(tensor, index, span),
            (_, Some(Object::Dict(_)), _) => {
                let missing = || error!(Invalid, "the dictionary has no key {index}").at(index.span);
                return self.lookup(owner, index)?.ok_or_else(missing);
            }
            (_, Some(Object::List { items, .. }), Kind::Int(_)) => {
                return Ok(items[position(index, items.len())?].clone());
            }
            _ => {}
        }
        let mut items = self.items(owner)?;
        let Kind::Slice(parts) = &index.kind else { return Ok(items.swap_remove(position(index, items.len())?)) };
        let pick = crate::dialect::common::range(parts)?.pick(items.len() as i64)?;
        let items: Vec<Value> =
            (0..pick.count).map(|at| items[(pick.start + at * pick.step) as usize].clone()).collect();
        match self.object(owner) {
            Some(&Object::List { tuple, .. }) => Ok(self.make(Object::List { items, tuple }, span)),
            Some(Object::Instance(whole)) => self.sequential(whole.family, items, span),
            _ => self.concatenate(&items, span),
        }
    }

    fn list_mut(&mut self, list: &Value) -> Result<&mut Vec<Value>> {
        self.require_certain()?;
        match id(list).map(|id| &mut self.heap[id].object) {
            Some(Object::List { items, tuple: false }) => Ok(items),
            _ => Err(error!(Unsupported, "only a list or a dictionary can be changed like this").at(list.span)),
        }
    }

    pub fn set_item(&mut self, owner: &Value, index: Value, value: Value) -> Result<()> {
        if owner.kind == Kind::Opaque {
            return Ok(());
        }
        self.require_certain()?;
        let is_tensor = matches!(owner.kind, Kind::Tensor(_) | Kind::Undefined(_));
        ensure!(!is_tensor, Unsupported, "assigning to part of a tensor is not read; write out its numbers, or pad it");
        if let Some(children) = self.sequence_of(owner) {
            let name = children[position(&index, children.len())?].0.clone();
            return self.set_attribute(owner, &name, value);
        }
        let key = self.spell(&index)?;
        self.adopt(owner, &key, &value)?;
        if matches!(self.object(owner), Some(Object::Dict(_))) {
            return self.insert(owner, index, value);
        }
        let items = self.list_mut(owner)?;
        position(&index, items.len()).map(|at| items[at] = value)
    }

    fn push(&mut self, list: &Value, item: Value) -> Result<()> {
        if self.sequence_of(list).is_some() {
            return self.add_layer(list, None, item);
        }
        let length = self.list_mut(list)?.len();
        self.adopt(list, &length.to_string(), &item)?;
        self.list_mut(list).map(|items| items.push(item))
    }

    pub fn extend(&mut self, list: &Value, more: &Value) -> Result<()> {
        self.items(more)?.into_iter().try_for_each(|item| self.push(list, item))
    }

    /// Calls a method of a list, a dictionary or a string.
    pub fn collection_method(&mut self, owner: &Value, name: &str, fields: &[Field], span: Span) -> Result<Value> {
        let values: Vec<Value> = fields.iter().map(|field| field.value.clone()).collect();
        let (none, is_dictionary) = (Kind::None.at(span), matches!(self.object(owner), Some(Object::Dict(_))));
        if let Kind::Str(string) = &owner.kind {
            self.cx.spend(string.len())?;
            return Ok(match (name, &values[..]) {
                ("format", _) => return self.format(string, ('{', &['}']), &values, span),
                ("lower", []) => Kind::Str(string.to_ascii_lowercase().into()),
                ("upper", []) => Kind::Str(string.to_ascii_uppercase().into()),
                ("startswith", [start]) => Kind::Bool(string.starts_with(start.text()?)),
                ("endswith", [end]) => Kind::Bool(string.ends_with(end.text()?)),
                ("find", [part]) => Kind::Int(string.find(part.text()?).map_or(-1, |at| at as i64)),
                _ => Kind::Opaque,
            }
            .at(span));
        }
        ensure!(fields.iter().all(|field| field.name.is_none()), Unsupported, "`{name}` is read without keywords only");
        match (name, &values[..]) {
            ("append" | "push", [item]) => self.push(owner, item.clone())?,
            ("extend", [more]) => self.extend(owner, more)?,
            ("insert", [at, item]) => {
                let items = self.list_mut(owner)?;
                let from = Index::Range { start: Some(at.int()?), end: None, step: 1 }.pick(items.len() as i64)?;
                items.insert(from.start as usize, item.clone());
                self.cx.spend(from.count as usize / 8)?;
            }
            ("reverse", []) => {
                let items = self.items(owner)?;
                *self.list_mut(owner)? = items.into_iter().rev().collect();
            }
            ("get" | "pop" | "setdefault", [key, default @ ..]) if is_dictionary => {
                if name != "get" {
                    self.require_certain()?;
                }
                let default = default.first().unwrap_or(&none).clone();
                match self.find(owner, key)? {
                    (entries, Some(at)) => {
                        return Ok(if name == "pop" { entries.remove(at).1 } else { entries[at].1.clone() });
                    }
                    (entries, None) if name == "setdefault" => entries.push((key.clone(), default.clone())),
                    _ => {}
                }
                return Ok(default);
            }
            ("pop", [] | [_]) => {
                let items = self.list_mut(owner)?;
                let at = position(values.first().unwrap_or(&Kind::Int(-1).at(span)), items.len())?;
                let (item, moved) = (items.remove(at), items.len() - at);
                return self.cx.spend(moved / 8).map(|()| item);
            }
            ("update", [more]) => {
                self.entries(more)?.into_iter().try_for_each(|(key, value)| self.set_item(owner, key, value))?
            }
            ("copy", []) => {
                return self.builtin(
                    if is_dictionary { "dict" } else { "list" },
                    vec![Field::positional(owner.clone())],
                    span,
                );
            }
            ("numel" | "num_elements", []) => {
                return self.builtin("math.prod", vec![Field::positional(owner.clone())], span);
            }
            ("keys" | "as_list", []) => return self.items(owner).map(|items| self.list(items, span)),
            ("items" | "values", []) => {
                let entry = |(key, value)| if name == "items" { vec![key, value] } else { vec![value] };
                let mut items = Vec::new();
                for mut entry in self.entries(owner)?.into_iter().map(entry) {
                    items.push(if entry.len() == 1 { entry.remove(0) } else { self.tuple(entry, span) });
                }
                return Ok(self.list(items, span));
            }
            _ => bail!(Unsupported, "the method `{name}` with {} arguments is not read here", values.len()),
        }
        Ok(none)
    }
}
