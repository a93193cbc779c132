//! Checks files of cases, one JSON object to a line, against `run` and `explain`.

use serde_json::Value;
use stridelab_base::{ErrorKind, Result};
use stridelab_model::program::{Element, Extent};
use stridelab_model::{Array, explain, run};

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn shape(value: &Value) -> Vec<Extent> {
    list(value).iter().map(Value::as_i64).collect()
}

fn array(value: &Value) -> Array {
    let elements = [Element::Float32, Element::Int32, Element::Int8, Element::Uint8];
    let element = elements.into_iter().find(|element| value["dtype"] == element.name()).unwrap();
    let extents: Vec<usize> = shape(&value["shape"]).iter().map(|extent| extent.unwrap() as usize).collect();
    let number = |value: &Value| value.as_f64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap());
    Array::from_fn(element, &extents, &mut |at| number(&value["data"][at])).unwrap()
}

/// What is wrong, if anything.
fn check(case: &Value) -> Result<Option<String>> {
    let source = case["source"].as_str().unwrap();
    let (mut shapes, mut wanted) = (list(&case["shapes"]).iter().map(shape).collect(), shape(&case["outputShape"]));
    let mut results = Vec::new();
    if case["operands"].is_array() {
        results = run(source, list(&case["operands"]).iter().map(array).collect())?;
        shapes = list(&case["operands"]).iter().map(|operand| shape(&operand["shape"])).collect::<Vec<_>>();
        wanted = shape(&case["results"][0]["shape"]);
    } else {
        explain(source, &shapes)?;
    }
    if let Some(error) = case.get("error") {
        return Ok(Some(format!("accepted what the framework refuses: {error}")));
    }
    if results.len() != list(&case["results"]).len() {
        return Ok(Some(format!("{} results", results.len())));
    }
    for (actual, expected) in results.iter().zip(list(&case["results"]).iter().map(array)) {
        let largest = expected.numbers().filter(|it| it.is_finite()).fold(1.0, |most: f64, it| most.max(it.abs()));
        let allowed =
            if actual.element().is_integer() { 0.0 } else { case["tolerance"].as_f64().unwrap_or(1e-4 * largest) };
        let close = |(a, b): (f64, f64)| a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= allowed;
        let alike = (actual.shape(), actual.element()) == (expected.shape(), expected.element());
        if !alike || !actual.numbers().zip(expected.numbers()).all(close) {
            let show =
                |it: &Array| format!("{:?} {:?} {:?}", it.element(), it.shape(), Vec::from_iter(it.numbers().take(24)));
            return Ok(Some(format!("got {}\n    not {}", show(actual), show(&expected))));
        }
    }
    let explained = explain(source, &shapes)?.output_shape;
    Ok((explained.as_ref() != Some(&wanted)).then(|| format!("explain gives {explained:?}, not {wanted:?}")))
}

fn main() {
    let shown = std::env::var("SHOW").map_or(8, |count| count.parse().unwrap());
    for file in std::env::args().skip(1) {
        let (mut passed, mut failed) = (0, 0);
        for line in std::fs::read_to_string(&file).unwrap().lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let fault = match std::panic::catch_unwind(|| check(&case)) {
                Ok(Err(error)) if error.kind() == ErrorKind::Invalid && case.get("error").is_some() => None,
                Ok(outcome) => outcome.unwrap_or_else(|error| Some(format!("{}: {error}", error.kind().name()))),
                Err(_) => Some("panicked".into()),
            };
            *if fault.is_some() { &mut failed } else { &mut passed } += 1;
            if let Some(fault) = fault.filter(|_| failed <= shown) {
                let shapes: Vec<String> = list(&case["operands"]).iter().map(|it| it["shape"].to_string()).collect();
                println!(
                    "  {}: {fault}\n    {:.600} {}",
                    case["id"],
                    case["source"].as_str().unwrap(),
                    shapes.join(" ")
                );
            }
        }
        println!("{file}: {passed} passed, {failed} failed");
    }
}
