//! Runs a filter, as a small program of its own, on the same kernels as any other.

use stridelab_base::limits::{PHOTO_PIXELS, PHOTO_WORK};
use stridelab_base::tensor::Tensor;
use stridelab_base::{Result, Span, ensure, error};
use stridelab_image::{planes_to_rgba, rgba_to_planes};
use stridelab_model::program::{Builder, Call, Edge, Element, Op, Pool, Reduction, Role, Unpool, Value};
use stridelab_model::{Array, explain, run};

use super::Filter;

/// A photograph's red, green and blue, from 0 to 255.
pub struct Photo(Tensor<f32>);

/// A result, scaled for the screen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filtered {
    /// Pixels across.
    pub width: usize,
    /// Pixels down.
    pub height: usize,
    /// Packed and opaque.
    pub rgba: Vec<u8>,
}

fn check_size(name: &str, width: i64, height: i64) -> Result<()> {
    let fits = width.saturating_mul(height) <= PHOTO_PIXELS;
    ensure!(
        fits,
        Limit,
        "{name} is {width} × {height}, past the limit of {PHOTO_PIXELS} pixels; choose a smaller size"
    );
    Ok(())
}

impl Photo {
    /// From packed RGBA.
    pub fn new(rgba: &[u8], width: usize, height: usize) -> Result<Self> {
        check_size("the picture", width as i64, height as i64)?;
        Tensor::new(&[1, 3, height, width], rgba_to_planes(rgba)?).map(Self)
    }
}

impl Filter {
    /// The filter's result on `photo`.
    pub fn apply(&self, photo: &Photo) -> Result<Filtered> {
        let mut builder = Builder::new(&[]);
        let result = self.build(&mut builder, photo.0.shape());
        let (program, error) = builder.finish(result.map(|result| vec![result]));
        error.map_or(Ok(()), Err)?;
        for node in &program.nodes {
            if let Some(&[.., Some(height), Some(width)]) = program.shape(node.outputs[0]) {
                check_size("the result", width, height)?;
            }
        }
        let (work, most) = (explain::work(&program).unwrap_or_default() as u64, PHOTO_WORK as u64);
        ensure!(work <= most, Limit, "this takes {work} operations, past the limit of {most}; choose a smaller size");

        let results = run::evaluate(&program, vec![Array::Float(photo.0.clone())], &program.results)?;
        let result = results.into_iter().find_map(Array::into_floats).ok_or_else(|| error!(Internal, "no result"))?;
        let (divisor, bias) = self.scale();
        let rgba = planes_to_rgba(result.data(), 1.0 / divisor, bias)?;
        Ok(Filtered { width: result.shape()[3], height: result.shape()[2], rgba })
    }

    fn build(&self, builder: &mut Builder<'_>, shape: &[usize]) -> Result<Value> {
        let shape: Vec<_> = shape.iter().map(|&extent| Some(extent as i64)).collect();
        let mut input =
            builder.operand("photo", Role::Named, Some(Element::Float32), Some(shape.clone()), Span::default())?;
        builder.layer("filter", None, Call::default());
        let [(down, fill), (across, other_fill)] = self.pads;
        if down != Edge::default() || across != Edge::default() {
            let fill = if down == Edge::default() { other_fill } else { fill };
            let mut inputs = vec![input];
            if self.fill != 0.0 {
                inputs.push(builder.scalar(Element::Float32, self.fill)?);
            }
            input = builder.apply(Op::Pad(vec![Edge::default(), Edge::default(), down, across], fill), &inputs)?;
        }

        // Unpooling and the gradient undo a max pool, so the photograph goes through one first.
        let result = match &self.op {
            Op::Conv(conv) => {
                let weights: Vec<f64> = self.weights.iter().map(|weight| weight.value.into()).collect();
                let shape = [3, 1, conv.windows[0].taps, conv.windows[1].taps];
                let filter = builder.constant(Element::Float32, &shape, weights.repeat(3))?;
                builder.apply(self.op.clone(), &[input, filter])?
            }
            Op::Unpool(unpool) => {
                let pool = Pool::new(unpool.dims.clone(), unpool.windows.clone(), Reduction::Max);
                let values =
                    builder.apply(Op::Pool(Pool { indices: Some(unpool.indices.clone()), ..pool }), &[input])?;
                let indices = builder.indices(values).ok_or_else(|| error!(Internal, "a max pool lost its indices"))?;
                builder
                    .apply(Op::Unpool(Unpool { output: shape[2..].to_vec(), ..unpool.clone() }), &[values, indices])?
            }
            Op::SelectAndScatter(dims, windows, _) => {
                let values =
                    builder.apply(Op::Pool(Pool::new(dims.clone(), windows.clone(), Reduction::Max)), &[input])?;
                builder.apply(self.op.clone(), &[input, values])?
            }
            pool => builder.apply(pool.clone(), &[input])?,
        };
        builder.require_fit(result).map(|()| result)
    }
}
