//! The short way through video: while one palette suits the frames, a pixel's stand-in is a single load from a table.

use fearless_simd::{Level, dispatch, prelude::*, u32x4};

use super::census::{CELLS, cells};
use super::nearest::Nearest;
use super::quantiser::{MEAN_SLACK, Quantiser, distance, point};
use super::{Colour, OPAQUE};
use crate::pixels::zeroed;

/// The palette does not suit the frame.
pub(crate) struct Unfit;

/// An entry is a colour with its index in the colour table in place of alpha.
pub(crate) struct Lookup {
    entries: Vec<u32>,
    /// Each cell's entry, or `unseen`.
    by_cell: Box<[u32; CELLS]>,
    /// The entry of the index that no colour has.
    unseen: u32,
    nearest: Nearest,
    /// The most squared error that the palette is kept for, on average and in any one cell.
    mean_limit: f32,
    worst_limit: f32,
}

/// Rows of pixels, each with the row under it.
pub(crate) type Sample<'s, 'a> = &'s mut dyn Iterator<Item = (&'a [Colour], &'a [Colour])>;

impl Lookup {
    /// For a quantiser that has just been adapted to `census`, whose colours have the indices `places`.
    pub fn new(quantiser: &Quantiser, census: &[Colour], places: &[u8], spare: u8, sample: Sample<'_, '_>) -> Self {
        let colours = quantiser.colours();
        let entry = |(&colour, &index): (&Colour, &u8)| colour & !OPAQUE | u32::from(index) << 24;
        let mut lookup = Self {
            entries: colours.iter().zip(places).map(entry).collect(),
            by_cell: zeroed(),
            unseen: u32::from(spare) << 24,
            nearest: Nearest::new(colours),
            mean_limit: 0.0,
            worst_limit: quantiser.worst_limit(),
        };
        lookup.by_cell.fill(lookup.unseen);
        for (&colour, &at) in census[1..].iter().zip(quantiser.nearest()) {
            lookup.by_cell[cells(colour) as usize] = lookup.entries[usize::from(at)];
        }
        lookup.mean_limit = MEAN_SLACK * lookup.mean_error(sample).unwrap_or(0.0);
        lookup
    }

    /// Whether the palette does about as well on these pixels as on those it was chosen for.
    pub fn suits(&mut self, sample: Sample<'_, '_>) -> bool {
        self.mean_error(sample).is_ok_and(|error| error <= self.mean_limit)
    }

    fn mean_error(&mut self, sample: Sample<'_, '_>) -> Result<f32, Unfit> {
        let (mut total, mut count) = (0.0, 0);
        for (pixels, under) in sample {
            for (&pixel, _) in pixels.iter().zip(under).step_by(3).filter(|(pixel, under)| pixel != under) {
                total += distance(point(pixel), point(self.entry(pixel)?));
                count += 1;
            }
        }
        if count == 0 { Err(Unfit) } else { Ok(total / count as f32) }
    }

    #[inline]
    fn entry(&mut self, pixel: Colour) -> Result<u32, Unfit> {
        let entry = &mut self.by_cell[cells(pixel) as usize];
        if *entry == self.unseen {
            let found = self.entries[usize::from(self.nearest.find([point(pixel)])[0])];
            if distance(point(pixel), point(found)) > self.worst_limit {
                return Err(Unfit);
            }
            *entry = found;
        }
        Ok(*entry)
    }

    /// Replaces each pixel that differs from the one `under` it by a stand-in, and writes its index. Any other pixel
    /// gets its own colour's index or the spare one.
    pub fn map_row(&mut self, pixels: &mut [Colour], under: &[Colour], indices: &mut [u8]) -> Result<(), Unfit> {
        let mut at = 0;
        while at < pixels.len() {
            at += self.map_seen(&mut pixels[at..], &under[at..], &mut indices[at..]);
            let end = pixels.len().min(at + 8);
            for x in at..end {
                let entry = if pixels[x] == under[x] { self.unseen } else { self.entry(pixels[x])? };
                pixels[x] = if entry == self.unseen { pixels[x] } else { entry | OPAQUE };
                indices[x] = (entry >> 24) as u8;
            }
            at = end;
        }
        Ok(())
    }

    /// Maps eight pixels at a time until a changed one's cell is unseen. Gives how many it mapped.
    #[inline(never)]
    fn map_seen(&self, pixels: &mut [Colour], under: &[Colour], indices: &mut [u8]) -> usize {
        let groups = pixels.as_chunks_mut::<8>().0.iter_mut().zip(under.as_chunks::<8>().0);
        let (by_cell, mut done) = (&*self.by_cell, 0);
        dispatch!(Level::new(), simd => {
            let unseen = u32x4::splat(simd, self.unseen);
            for ((group, under), indices) in groups.zip(indices.as_chunks_mut::<8>().0) {
                let (mut colours, mut entries, mut missing) = ([unseen; 2], [unseen; 2], unseen.simd_ne(unseen));
                for half in 0..2 {
                    let given = u32x4::from_slice(simd, &group[4 * half..][..4]);
                    let still = given.simd_eq(u32x4::from_slice(simd, &under[4 * half..][..4]));
                    let slots = cells(given).to_array();
                    let found = u32x4::from_fn(simd, |lane| by_cell[slots[lane] as usize % CELLS]);
                    missing |= found.simd_eq(unseen) & !still;
                    colours[half] = still.select(given, found | OPAQUE);
                    entries[half] = colours[half].simd_eq(found | OPAQUE).select(found, unseen);
                }
                if missing.any_true() {
                    break;
                }
                colours[0].store_slice(&mut group[..4]);
                colours[1].store_slice(&mut group[4..]);
                let words = (entries[0] >> 24).relaxed_narrow(entries[1] >> 24);
                indices.copy_from_slice(&words.relaxed_narrow(words).as_slice()[..8]);
                done += 8;
            }
        });
        done
    }
}
