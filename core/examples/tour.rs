//! One of each thing that the crate does: `cargo run -p stridelab-core --example tour`.

use stridelab_core::kernel::{ConvOptions, Order, conv};
use stridelab_core::model::program::Framework;
use stridelab_core::model::translate::translate;
use stridelab_core::model::{self, Array};
use stridelab_core::scene::address::parse_shapes;
use stridelab_core::scene::export::{Diagram, animate};
use stridelab_core::tensor::{Tensor, View};
use stridelab_core::window::Window;

fn main() -> stridelab_core::Result<()> {
    // A kernel, called directly: the differences between neighbours.
    let signal = View::contiguous(&[1.0, 4.0, 9.0, 16.0], &[1, 1, 4])?;
    let filter = View::contiguous(&[-1.0, 1.0], &[1, 1, 2])?;
    let axes = [Window::new(2).fit(4)?];
    let differences = conv(&signal, &filter, &axes, &ConvOptions::default(), Order::ChannelsFirst)?;
    assert_eq!(differences.data(), [3.0, 5.0, 7.0]);

    // Framework code, explained and run. The ceil mode keeps a window that hangs over the edge.
    let source = "nn.MaxPool2d(2, ceil_mode=True)";
    let shapes = parse_shapes("1x1x3x3")?;
    assert_eq!(model::explain(source, &shapes)?.output_shape, Some(vec![Some(1), Some(1), Some(2), Some(2)]));
    let input = Tensor::new(&[1, 1, 3, 3], vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0])?;
    let results = model::run(source, vec![Array::Float(input)])?;
    assert_eq!(results[0].numbers().collect::<Vec<_>>(), [5.0, 6.0, 8.0, 9.0]);

    println!("In Keras:\n{}", translate(source, Framework::Keras, &shapes)?.native);
    println!("As a GIF: {} bytes", animate(source, &shapes, &Diagram::default(), &mut |_, _| ())?.len());

    // A refusal names its cause, and points at it.
    let misspelt = "nn.MaxPool2d(2, strid=2)";
    if let Err(error) = model::explain(misspelt, &shapes) {
        println!("At `{}`: {error}", error.span().unwrap_or_default().text(misspelt));
    }
    Ok(())
}
