//! A model's feature maps as planes in a row, with ribbons from one cell back to what it sees of the input.

use std::fmt::Write;

use stridelab_model::explain::{cone, spatial_axes};
use stridelab_model::program::{Op, Program, Value, known};

use super::by;

/// A plane's width and the drop of its far edge, for each unit of its height. It is seen from the side.
const SQUEEZE: f32 = 0.5;
const SLANT: f32 = 0.2;
const TALLEST: f32 = 150.0;
const MIDDLE: f32 = 112.0;
/// The least room for a plane and its labels.
const PITCH: f32 = 84.0;

/// One feature map.
#[derive(Clone, Debug, PartialEq)]
pub struct Plane {
    /// The layer that makes it. The model's input has none.
    pub layer: Option<usize>,
    /// What goes under it: its name, its size, its channels and how much of it is seen.
    pub labels: [String; 4],
    /// Where its labels are centred.
    pub centre: f32,
    /// SVG paths: the channels behind it, its face, its grid, and the cells that are seen.
    pub paths: [String; 4],
    /// Rows and columns.
    extents: [i64; 2],
    /// The corner of its first cell, and its height and width before the slant.
    corner: (f32, f32),
    size: [f32; 2],
}

/// The planes that fit a width, with one cell chosen.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// From the input on.
    pub planes: Vec<Plane>,
    /// SVG paths, one for each side of each ribbon.
    pub ribbons: Vec<String>,
    /// The chosen layer.
    pub layer: usize,
    /// The chosen row and column.
    pub cell: [i64; 2],
    /// Every layer that can be chosen, drawn or not.
    pub choices: Vec<usize>,
    /// What the chosen cell sees.
    pub sentence: String,
}

/// A value with spatial axes of known extents.
struct Map {
    layer: Option<usize>,
    value: Value,
    shape: Vec<i64>,
    axes: Vec<usize>,
}

impl Map {
    /// The last two spatial axes of `all`, as rows and columns. One axis alone stands upright.
    fn flat<T: Copy>(&self, all: &[T], missing: T) -> [T; 2] {
        match self.axes[..] {
            [.., rows, columns] => [all[rows], all[columns]],
            _ => [all[self.axes[0]], missing],
        }
    }
}

fn maps(program: &Program) -> Vec<Map> {
    let spatial = spatial_axes(program);
    let map = |layer, value: Value| {
        let (shape, axes) = (program.shape(value)?, spatial[value.index()].clone());
        let sized = shape.iter().enumerate().map(|(axis, extent)| extent.or((!axes.contains(&axis)).then_some(1)));
        let shape = known(&sized.collect::<Vec<_>>()).filter(|shape| !axes.is_empty() && !shape.contains(&0))?;
        Some(Map { layer, value, shape, axes })
    };
    let reshapes = |op: &Op| op.dims().is_some() || matches!(op, Op::Resize(_));
    let first = program.nodes.iter().find(|node| reshapes(&node.op));
    let input = program.operands.first().and_then(|operand| map(None, operand.value));
    let layers = program.layers.iter().enumerate().filter_map(|(index, layer)| {
        map(Some(index), program.nodes_of(layer).iter().rev().find(|node| reshapes(&node.op))?.outputs[0])
    });
    input
        .or_else(|| map(None, first?.inputs[0]))
        .map_or(Vec::new(), |input| [input].into_iter().chain(layers).collect())
}

/// At most `room` of the maps: the input, the chosen one, and then those after which the size changes.
fn thinned(mut maps: Vec<Map>, room: usize, chosen: usize) -> Vec<Map> {
    if maps.len() > room {
        let sizes: Vec<_> = maps.iter().map(|map| map.flat(&map.shape, 1)).collect();
        let mut later = sizes.iter().zip(sizes.iter().skip(1).map(Some).chain([None]));
        let fixed = |map: &Map| map.layer.is_none_or(|layer| layer == chosen);
        maps.retain(|map| later.next().is_some_and(|(own, next)| next != Some(own)) || fixed(map));
        let (free, spare, mut seen) = (maps.len() - 2, room - 2, 0);
        maps.retain(|map| {
            seen += usize::from(!fixed(map));
            fixed(map) || seen * spare / free > (seen - 1) * spare / free
        });
    }
    maps
}

impl Picture {
    /// The height that it needs.
    pub const HEIGHT: f32 = 292.0;
    /// The baseline of the first label, and the step to the next.
    pub const LABELS: (f32, f32) = (234.0, 16.0);

    /// The picture of `program`, unless it has no feature maps. Without a `layer`, it is the last that has more than one
    /// cell; without a `cell`, it is the middle one.
    pub fn new(program: &Program, width: f32, layer: Option<usize>, cell: Option<[i64; 2]>) -> Option<Self> {
        let maps = maps(program);
        let choices: Vec<usize> = maps.iter().filter_map(|map| map.layer).collect();
        let roomy = maps.iter().rev().find(|map| map.layer.is_some() && map.flat(&map.shape, 1) != [1, 1]);
        let layer = layer.filter(|layer| choices.contains(layer)).or(roomy.unwrap_or(maps.last()?).layer)?;
        let maps = thinned(maps, ((width / PITCH) as usize).max(3), layer);
        let chosen = maps.iter().find(|map| map.layer == Some(layer))?;
        let extents = chosen.flat(&chosen.shape, 1);
        let cell = [0, 1].map(|axis| cell.map_or(extents[axis] / 2, |cell| cell[axis].clamp(0, extents[axis] - 1)));
        let mut cells: Vec<_> = chosen.shape.iter().map(|&extent| Some((0, extent - 1))).collect();
        let indices =
            chosen.axes.iter().rev().zip(cell[..chosen.axes.len().min(2)].iter().rev().map(Some).chain([None]));
        for (&axis, index) in indices {
            cells[axis] = Some(index.copied().unwrap_or(chosen.shape[axis] / 2)).map(|index| (index, index));
        }
        let cones = cone(program, chosen.value, cells);
        let seen = |map: &Map| match map.flat(cones[map.value.index()].as_ref()?, Some((0, 0))) {
            [Some(rows), Some(columns)] => Some([rows, columns]),
            _ => None,
        };
        let largest = maps.iter().flat_map(|map| map.flat(&map.shape, 1)).max()?;
        let pitch = (width / maps.len() as f32).min(230.0);
        let left = (width - pitch * maps.len() as f32) / 2.0;
        let mut picture =
            Self { planes: Vec::new(), ribbons: Vec::new(), layer, cell, choices, sentence: String::new() };
        let mut previous: Option<[(f32, f32); 4]> = None;
        for (index, map) in maps.iter().enumerate() {
            let plane = Plane::new(program, map, seen(map), left + pitch * (index as f32 + 0.5), pitch, largest);
            if let Some(corners) = seen(map).map(|seen| plane.corners(seen)) {
                let side = |from: [(f32, f32); 4], at: usize| {
                    outline(&[from[at], from[(at + 1) % 4], corners[(at + 1) % 4], corners[at]])
                };
                picture.ribbons.extend(
                    previous.replace(corners).into_iter().flat_map(|from| (0..4).map(move |at| side(from, at))),
                );
            }
            picture.planes.push(plane);
        }
        let index = cell[..chosen.axes.len().min(2)].iter().map(i64::to_string).collect::<Vec<_>>().join(", ");
        let sees = match seen(&maps[0]) {
            Some([(first, last), _]) if chosen.axes.len() == 1 => format!("cells {first} to {last} of the input"),
            Some([rows, columns]) => {
                format!("rows {} to {} and columns {} to {} of the input", rows.0, rows.1, columns.0, columns.1)
            }
            None => "none of the input".into(),
        };
        picture.sentence = format!("Cell [{index}] of {}, layer {}, sees {sees}.", name(program, layer), layer + 1);
        Some(picture)
    }

    /// The layer and the cell under a point.
    pub fn hit(&self, x: f32, y: f32) -> Option<(usize, [i64; 2])> {
        self.planes.iter().find_map(|plane| {
            let across = (x - plane.corner.0) / SQUEEZE;
            let along = [y - plane.corner.1 - across * SLANT, across];
            let near = [0, 1].iter().all(|&axis| (-12.0..plane.size[axis] + 12.0).contains(&along[axis]));
            let index = |axis: usize| {
                ((along[axis] / plane.size[axis] * plane.extents[axis] as f32) as i64).clamp(0, plane.extents[axis] - 1)
            };
            Some((plane.layer.filter(|_| near)?, [index(0), index(1)]))
        })
    }
}

fn name(program: &Program, layer: usize) -> &str {
    let layer = &program.layers[layer];
    layer.label.as_deref().filter(|label| label.starts_with(char::is_alphabetic)).unwrap_or(&layer.name)
}

fn outline(points: &[(f32, f32)]) -> String {
    let mut path = String::new();
    for (at, (x, y)) in points.iter().enumerate() {
        _ = write!(path, "{}{x:.1} {y:.1}", if at == 0 { 'M' } else { 'L' });
    }
    path + "Z"
}

impl Plane {
    fn new(program: &Program, map: &Map, seen: Option<[(i64, i64); 2]>, centre: f32, pitch: f32, largest: i64) -> Self {
        let extents = map.flat(&map.shape, 1);
        // Sizes go by a root of the extents, so that 7 cells can still be seen beside 224.
        let longest = extents[0].max(extents[1]) as f32;
        let height = TALLEST.min((pitch - 22.0) / SQUEEZE) * (longest / largest as f32).powf(0.4).max(0.16);
        let size = extents.map(|extent| (height * extent as f32 / longest).max(12.0));
        let corner = (centre - size[1] * SQUEEZE / 2.0, MIDDLE - (size[0] + size[1] * SLANT) / 2.0);
        let others = (0..map.shape.len()).filter(|axis| !map.axes.contains(axis));
        let channels = others.rev().map(|axis| map.shape[axis]).next().unwrap_or(1);
        let (full, letters) = (map.layer.map_or("Input", |layer| name(program, layer)), (pitch / 7.0) as usize);
        let count = full.chars().count();
        let title = if count > letters {
            ['…'].into_iter().chain(full.chars().skip(count + 1 - letters)).collect()
        } else {
            full.into()
        };
        let sees = seen
            .map(|seen| by(seen[..map.axes.len().min(2)].iter().map(|(first, last)| (last - first + 1).to_string())));
        let labels = [
            title,
            by(map.axes.iter().map(|&axis| map.shape[axis].to_string())),
            format!("{channels} channel{}", if channels == 1 { "" } else { "s" }),
            sees.map_or(String::new(), |sees| format!("{sees} seen")),
        ];
        let mut plane = Self { layer: map.layer, labels, centre, paths: Default::default(), extents, corner, size };
        let face = plane.corners([(0, extents[0] - 1), (0, extents[1] - 1)]);
        let behind = |depth: u32| outline(&face.map(|(x, y)| (x - 3.0 * depth as f32, y + 1.2 * depth as f32)));
        let mut grid = String::new();
        for axis in
            (0..2).filter(|&axis| size[axis] / extents[axis] as f32 >= 4.5 && size[0] / extents[0] as f32 >= 4.5)
        {
            for line in 1..extents[axis] {
                let at = size[axis] * line as f32 / extents[axis] as f32;
                grid += &outline(
                    &if axis == 0 { [(at, 0.0), (at, size[1])] } else { [(0.0, at), (size[0], at)] }
                        .map(|it| plane.project(it)),
                );
            }
        }
        let stack = (1..=channels.ilog2().div_ceil(2).min(4)).rev().map(behind).collect();
        plane.paths = [stack, outline(&face), grid, seen.map(|seen| outline(&plane.corners(seen))).unwrap_or_default()];
        plane
    }

    fn project(&self, (down, across): (f32, f32)) -> (f32, f32) {
        (self.corner.0 + across * SQUEEZE, self.corner.1 + down + across * SLANT)
    }

    /// The corners of a box of cells. It is drawn large enough to be seen.
    fn corners(&self, cells: [(i64, i64); 2]) -> [(f32, f32); 4] {
        let [(top, bottom), (left, right)] = [0, 1].map(|axis| {
            let scale = self.size[axis] / self.extents[axis] as f32;
            let (from, to) = (cells[axis].0 as f32 * scale, (cells[axis].1 + 1) as f32 * scale);
            let grown = (4.0 - (to - from)).max(0.0) / 2.0;
            (from - grown, to + grown)
        });
        [(top, left), (top, right), (bottom, right), (bottom, left)].map(|point| self.project(point))
    }
}
