//! The code stream, against weezl.

use proptest::prelude::*;
use stridelab_image::lzw::{Encoder, trace};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;
use weezl::BitOrder;

use crate::support::{Noise, check};

fn compress(code_size: u8, indices: &[u8], row: usize) -> Vec<u8> {
    let mut encoder = Encoder::new(code_size).unwrap();
    indices.chunks(row).for_each(|row| encoder.push_row(row).unwrap());
    encoder.finish()
}

fn decompress(code_size: u8, bytes: &[u8]) -> Vec<u8> {
    weezl::decode::Decoder::new(BitOrder::Lsb, code_size).decode(bytes).unwrap()
}

/// Greedy LZW with no tricks.
fn plain_codes(code_size: u8, indices: &[u8]) -> Vec<u16> {
    let clear = 1 << code_size;
    let (mut table, mut codes) = (std::collections::BTreeMap::new(), vec![clear]);
    let mut prefix = u16::from(indices[0]);
    for &index in &indices[1..] {
        if let Some(&code) = table.get(&(prefix, index)) {
            prefix = code;
            continue;
        }
        codes.push(prefix);
        match clear + 2 + table.len() as u16 {
            4096 => {
                codes.push(clear);
                table.clear();
            }
            next => _ = table.insert((prefix, index), next),
        }
        prefix = index.into();
    }
    codes.extend([prefix, clear + 1]);
    codes
}

#[test]
fn any_indices_come_back_however_the_rows_are_cut() {
    let runs = prop::sample::select(vec![1, 3, 20, 700]);
    check(60, (2..=8_u8, 1..30_000_usize, runs, 1..300_usize, any::<u64>()), |(code_size, len, longest, row, seed)| {
        let mut noise = Noise(seed);
        let colours = 1 + noise.below(1 << code_size);
        let indices = noise.runs(len, colours, longest);
        let whole = compress(code_size, &indices, len);
        assert_eq!(decompress(code_size, &whole), indices);
        assert_eq!(compress(code_size, &indices, row), whole);

        let watched = trace(code_size, &indices).unwrap();
        assert_eq!(watched.bytes, whole);
        assert_eq!(watched.codes.iter().map(|code| code.value).collect::<Vec<_>>(), plain_codes(code_size, &indices));
    });
}

#[test]
fn a_stream_may_end_on_either_side_of_a_wider_code_or_a_full_table() {
    let indices = Noise(3).bytes(4200);
    for len in (0..8).chain(250..262).chain(765..780).chain(3930..3990) {
        assert_eq!(decompress(8, &compress(8, &indices[..len], 64)), indices[..len]);
    }
}

#[test]
fn rule_5_clear_comes_first_and_as_soon_as_the_table_is_full_and_the_end_code_last() {
    let watched = trace(8, &Noise(5).bytes(20_000)).unwrap();
    let clears: Vec<_> = (0..watched.codes.len()).filter(|&at| watched.codes[at].value == 256).collect();
    assert_eq!(clears, (0..6).map(|turn| turn * (4096 - 258 + 2)).collect::<Vec<_>>());
    assert_eq!(watched.codes.last().unwrap().value, 257);
    assert_eq!(watched.codes.iter().map(|code| code.width).max(), Some(12));

    // The codes that the trace reports are the bits that were written.
    let mut bits = watched.bytes.iter().flat_map(|byte| (0..8).map(move |bit| u16::from(byte >> bit & 1)));
    for code in &watched.codes {
        assert_eq!((0..code.width).map(|bit| bits.next().unwrap() << bit).sum::<u16>(), code.value);
    }
    assert!(bits.count() < 8);
}

#[test]
fn a_trace_tells_each_step() {
    let steps = trace(2, &[1, 1, 1, 2]).unwrap().steps;
    let told: Vec<_> = steps.iter().map(|step| (step.matched, step.written, step.added)).collect();
    assert_eq!(told, [(1, 1, None), (1, 2, Some(6)), (6, 2, None), (2, 3, Some(7))]);
}

#[test]
fn an_index_past_the_code_size_is_refused() {
    assert!(Encoder::new(1).is_err() && Encoder::new(9).is_err());
    let mut encoder = Encoder::new(2).unwrap();
    encoder.push_row(&[3, 0]).unwrap();
    assert_eq!(encoder.push_row(&[1, 4]).unwrap_err().message(), "index 4 does not fit an LZW code size of 2");
    assert_eq!(decompress(2, &encoder.finish()), [3, 0]);
}
