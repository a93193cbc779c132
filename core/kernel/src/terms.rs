//! A convolution of a few hundred products, as a list of them. A kernel would take longer to set up than to run.

use crate::Element;
use crate::filter::Filter;
use crate::geometry::Geometry;
use crate::reference::{each_output, each_read};

/// The most products in a list.
const MOST: usize = 1024;

#[derive(Debug)]
pub struct Terms<T> {
    /// For each output: its offset, its bias, and how many products it has.
    outputs: Vec<(usize, T, usize)>,
    /// For each product: the input's offset, and the weight.
    products: Vec<(usize, T)>,
}

impl<T: Element> Terms<T> {
    /// The list for a job, if it is short enough.
    pub fn new(geometry: &Geometry, filter: &Filter<'_, T>, groups: usize) -> Option<Self> {
        if filter.depth() == 0 || geometry.output.len().saturating_mul(filter.depth()) > MOST {
            return None;
        }
        let (each, inputs) = (filter.outputs() / groups, filter.layout.shape()[1]);
        let (mut outputs, mut products) = (Vec::new(), Vec::new());
        each_output(&geometry.output, &mut |[n, o, spatial @ ..], offset| {
            let before = products.len();
            each_read(&geometry.axes, &spatial, |[kz, ky, kx], [z, y, x]| {
                for i in 0..inputs {
                    let weight = filter.data[filter.layout.offset_of(&[o, i, kz, ky, kx])];
                    products.push((geometry.input.offset_of(&[n, o / each * inputs + i, z, y, x]), weight));
                }
            });
            outputs.push((offset, filter.bias[o], products.len() - before));
        });
        Some(Self { outputs, products })
    }

    /// Gives exactly the reference's results.
    pub fn sum(&self, input: &[T], output: &mut [T]) {
        let mut products = self.products.iter();
        for &(offset, bias, count) in &self.outputs {
            let add = |sum, &(at, weight): &(usize, T)| input[at].accumulate(weight, sum);
            output[offset] = T::mean(products.by_ref().take(count).fold(bias.add_to(Default::default()), add), 1);
        }
    }
}
