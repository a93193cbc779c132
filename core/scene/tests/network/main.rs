//! The Network view's table, picture and digit reader.

use stridelab_model::{Explanation, read};
use stridelab_scene::address::parse_shapes;
use stridelab_scene::network::digits::{Reader, SIDE, rasterise, sample};
use stridelab_scene::network::{MODELS, Picture, Table};

const WEIGHTS: &[u8] = include_bytes!("../../../../static/digits/weights.bin");

fn program(source: &str, shapes: &str) -> stridelab_model::program::Program {
    read(source, &parse_shapes(shapes).unwrap()).unwrap()
}

#[test]
fn built_in_models_have_pytorchs_totals() {
    let expected = [
        ["1 × 64 × 56 × 56", "83,392", "349,224,960"],
        ["1 × 10", "61,706", "416,520"],
        ["1 × 3 × 64 × 64", "3,576,704", "104,628,224"],
        ["1 × 10", "8,882", "426,240"],
    ];
    for ((_, source, shapes), totals) in MODELS.into_iter().zip(expected) {
        let program = program(source, shapes);
        assert_eq!(Table::new(&program, &Explanation::of(&program)).totals[..3], totals);
    }
}

#[test]
fn the_picture_follows_a_cell_back_to_the_input() {
    let (_, source, shapes) = MODELS[1];
    let picture = Picture::new(&program(source, shapes), 800.0, None, Some([0, 4])).unwrap();
    assert_eq!(
        picture.sentence,
        "Cell [0, 4] of AvgPool2d, layer 6, sees rows 0 to 15 and columns 16 to 31 of the input."
    );
    let seen: Vec<&str> = picture.planes.iter().map(|plane| plane.labels[3].as_str()).collect();
    assert_eq!(seen, ["16 × 16 seen", "12 × 12 seen", "6 × 6 seen", "2 × 2 seen", "1 × 1 seen"]);
    assert_eq!(picture.hit(picture.planes[2].centre + 1.0, 113.0), Some((2, [7, 7])));
}

#[test]
fn a_deep_model_is_thinned_to_the_width() {
    let stage = "nn.Conv2d(3, 3, 3, padding=1), ".repeat(9) + "nn.MaxPool2d(2), ";
    let deep = program(&format!("nn.Sequential({})", stage.repeat(5)), "1x3x224x224");
    for (width, layer) in [(350.0, 0), (350.0, 23), (820.0, 49), (820.0, 17)] {
        let planes = Picture::new(&deep, width, Some(layer), None).unwrap().planes;
        assert!(planes.windows(2).all(|pair| pair[1].centre - pair[0].centre >= 80.0));
        assert!(planes[0].layer.is_none() && planes.iter().any(|plane| plane.layer == Some(layer)));
    }
}

/// The picture holds 100 of each digit, in order, that training never saw. They are MNIST's: see `static/CREDITS.md`.
#[test]
fn the_reader_gets_97_in_100_held_out_digits() {
    let mut decoder =
        png::Decoder::new(std::io::Cursor::new(include_bytes!("held-out-digits.png"))).read_info().unwrap();
    let mut pixels = vec![0; 1000 * SIDE * SIDE];
    decoder.next_frame(&mut pixels).unwrap();
    let reader = Reader::new(WEIGHTS).unwrap();
    let guess =
        |digit: &[u8]| reader.read(digit.iter().map(|&ink| f32::from(ink) / 255.0).collect()).unwrap().guesses[0].0;
    let right = pixels.chunks(SIDE * SIDE).enumerate().filter(|(index, digit)| guess(digit) == index / 100).count();
    println!("{right} of 1000");
    assert!(right >= 970, "{right} of 1000");
}

#[test]
fn a_drawing_reads_alike_at_any_size_and_place() {
    let reader = Reader::new(WEIGHTS).unwrap();
    for digit in 0..10 {
        for (scale, slant, left) in [(1.0, 0.0, 0.0), (0.3, 0.15, 60.0), (0.6, -0.15, 5.0)] {
            let mut strokes = sample(digit);
            strokes.iter_mut().flatten().for_each(|(x, y)| (*x, *y) = ((*x + slant * *y) * scale + left, *y * scale));
            assert_eq!(reader.read(rasterise(&strokes)).unwrap().guesses[0].0, digit);
        }
    }
    assert!(Reader::new(&WEIGHTS[4..]).is_err());
    assert!(rasterise(&[vec![(5.0, 5.0)]]).iter().all(|ink| (0.0..=1.0).contains(ink)));
}
