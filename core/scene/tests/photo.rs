//! A layer over a photograph.

use stridelab_base::{ErrorKind, Result};
use stridelab_scene::address::parse_shapes;
use stridelab_scene::photo::{Filter, Filtered, Loupe, Photo, Raster, Sweep};
use stridelab_scene::{KernelPreset, Options};

const WIDTH: usize = 13;
const HEIGHT: usize = 10;

fn pixel(at: i64) -> [u8; 3] {
    [(at * at * 7 % 251) as u8, (at * 29 % 256) as u8, 200]
}

fn photo() -> Photo {
    let rgba: Vec<u8> = (0..(WIDTH * HEIGHT) as i64).map(pixel).flat_map(|[r, g, b]| [r, g, b, 255]).collect();
    Photo::new(&rgba, WIDTH, HEIGHT).unwrap()
}

fn requested(source: &str, shapes: &str, options: &Options) -> Result<Filter> {
    Filter::requested(&Filter::request(source, &parse_shapes(shapes)?, options))
}

fn filter(source: &str, shapes: &str, kernel: KernelPreset) -> Filter {
    requested(source, shapes, &Options { kernel, ..Options::default() }).unwrap()
}

fn loupe(filter: &Filter, result: &Filtered, at: [f64; 2]) -> Loupe {
    let shown = |at: i64| [0, 1, 2].map(|channel| result.rgba[4 * at as usize + channel]);
    let output = Raster { size: [result.height as i64, result.width as i64], pixel: &shown };
    filter.loupe(Raster { size: [HEIGHT as i64, WIDTH as i64], pixel: &pixel }, output, at, 0).unwrap()
}

#[test]
fn a_layer_keeps_its_windows_and_takes_the_photographs_size() {
    for (source, shapes, size) in [
        ("nn.Conv2d(64, 128, 3, stride=2, padding=1)", "1x64x56x56", (7, 5)),
        ("layers.Conv2D(4, 3, strides=2, padding='same')", "1x6x6x1", (7, 5)),
        ("nn.Conv1d(1, 1, 4)", "1x1x9", (10, 10)),
        ("nn.Conv3d(1, 1, (2, 3, 5))", "1x1x6x6x6", (9, 8)),
        ("nn.ConvTranspose2d(2, 3, 3, 2, 1, output_padding=1)", "1x2x4x4", (26, 20)),
        ("nn.MaxPool2d(2, ceil_mode=True)", "1x1x6x6", (7, 5)),
        ("nn.AdaptiveAvgPool2d((2, 3))", "1x1x6x6", (3, 2)),
        ("F.max_unpool2d(x, indices, 2)", "1x1x3x3,1x1x3x3", (13, 10)),
    ] {
        let filter = filter(source, shapes, KernelPreset::Mixed);
        let result = filter.apply(&photo()).unwrap();
        assert_eq!((result.width, result.height), size, "{source}");
        for at in [[0.0, 0.0], [1.0, 1.0], [-0.2, 7.0]] {
            assert!(loupe(&filter, &result, at).sentence.contains("reads rows"));
        }
    }
}

#[test]
fn the_loupes_products_sum_to_what_the_kernels_gave() {
    for (source, share) in [
        ("nn.Conv2d(1, 1, (2, 3), stride=(1, 2), padding=2, dilation=2)", 1.0),
        ("nn.Conv2d(1, 1, 3, padding=2, padding_mode='reflect')", 1.0),
        ("nn.Sequential(nn.ConstantPad2d((2, 0, 0, 1), 90.0), nn.Conv2d(1, 1, 3))", 1.0),
        ("nn.ConvTranspose2d(1, 1, (3, 4), stride=2, padding=1)", 4.0),
    ] {
        let filter = filter(source, "1x1x8x8", KernelPreset::Counting);
        let result = filter.apply(&photo()).unwrap();
        for at in 0..result.width * result.height {
            let middle = |index: usize, extent: usize| (index as f64 + 0.5) / extent as f64;
            let loupe = loupe(
                &filter,
                &result,
                [middle(at / result.width, result.height), middle(at % result.width, result.width)],
            );
            let sum: f32 = loupe.taps.iter().map(|tap| tap.value.unwrap() * tap.weight.unwrap()).sum();
            let weights: f32 = loupe.taps.iter().map(|tap| tap.weight.unwrap()).sum();
            assert!(
                ((sum * share / weights).min(255.0) - f32::from(result.rgba[4 * at])).abs() < 0.51,
                "{source} at {at}"
            );
        }
    }
}

#[test]
fn weights_that_cancel_out_show_zero_as_grey() {
    let edges = filter("nn.Conv2d(1, 1, 3, padding=1)", "1x1x5x5", KernelPreset::VerticalEdges);
    let result = edges.apply(&photo()).unwrap();
    assert_eq!(result.rgba[4 * (WIDTH + 1) + 2], 128);
    assert_eq!(
        loupe(&edges, &result, [0.0, 0.0]).sentence,
        "output[0, 0] reads rows −1 to 1 and columns −1 to 1. The products sum to −131. For the screen, −131 ÷ 2 + 128 gives 63."
    );
}

#[test]
fn a_typed_weight_is_the_diagrams_too() {
    let (source, mut options) = ("nn.ConvTranspose2d(1, 1, (2, 3))", Options::default());
    let before = requested(source, "1x1x4x4", &options).unwrap();
    assert_eq!((before.kernel_size(), before.edit(1, f32::NAN), before.edit(6, 1.0)), (Some([2, 3]), None, None));
    options.record(before.edit(1, 0.25).unwrap());
    let after = requested(source, "1x1x4x4", &options).unwrap();
    assert_eq!(Vec::from_iter((0..6).filter(|&at| after.weight(at) != before.weight(at))), [1]);
    assert_eq!(after.weight(1), Some(0.25));
}

#[test]
fn a_sweep_changes_one_setting() {
    let blur = filter("layers.Conv2D(1, 3, padding='same')", "1x6x6x1", KernelPreset::Ones);
    let widths = |sweep| Vec::from_iter(blur.sweep(sweep).iter().map(|frame| frame.1.apply(&photo()).unwrap().width));
    assert_eq!(widths(Sweep::Stride), [13, 7, 5, 4, 3, 2, 2, 1]);
    assert_eq!(widths(Sweep::Dilation), [13; 8]);
    let (caption, wider) = &blur.sweep(Sweep::Size)[1];
    assert_eq!((caption.as_str(), wider.kernel_size(), wider.weight(24)), ("Kernel size 5", Some([5, 5]), Some(1.0)));
    assert!(filter("nn.AdaptiveAvgPool2d(2)", "1x1x6x6", KernelPreset::Ones).sweep(Sweep::Stride).is_empty());
}

#[test]
fn too_much_is_refused() {
    let kind = |source, shapes| {
        requested(source, shapes, &Options::default()).and_then(|it| it.apply(&photo())).unwrap_err().kind()
    };
    assert_eq!(kind("nn.ConvTranspose2d(1, 1, 3, stride=900)", "1x1x2x2"), ErrorKind::Limit);
    assert_eq!(kind("nn.Conv2d(1, 1, 65)", "1x1x99x99"), ErrorKind::Limit);
    assert_eq!(kind("nn.Conv2d(1, 1, 11)", "1x1x99x99"), ErrorKind::Invalid);
}
