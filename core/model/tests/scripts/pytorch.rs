use crate::*;

#[test]
fn same_padding_puts_the_odd_cell_after_and_needs_a_stride_of_one() {
    assert_eq!(run("F.conv1d(x, w, padding='same')", [counting("1x1x4"), floats("1x1x2", &[1])]), "1x1x4: 3 5 7 4");
    invalid("nn.Conv2d(1, 1, 5, 2, 'same')", "1x1x8x8", "`padding=2`", "'same'");
    invalid("nn.Conv2d(1, 1, 3, padding='full')", "1x1x8x8", "'valid', 'same'", "'full'");
    invalid("F.conv1d(x, w, padding=-1)", "1x1x8 1x1x3", "at least 0, but is -1", "padding=-1");
}

#[test]
fn padding_modes_fill_from_the_input() {
    let padded = |mode| {
        let layer = format!("nn.Conv1d(1, 1, 1, padding=2, bias=False, padding_mode='{mode}')");
        run(&layer, [counting("1x1x3"), floats("1x1x1", &[1])])
    };
    assert_eq!(padded("reflect"), "1x1x7: 3 2 1 2 3 2 1");
    assert_eq!(padded("replicate"), "1x1x7: 1 1 1 2 3 3 3");
    assert_eq!(padded("circular"), "1x1x7: 2 3 1 2 3 1 2");
    invalid("nn.Conv1d(1, 1, 1, padding=3, padding_mode='reflect')", "1x1x3", "at most 2, not 3", "padding=3");
    invalid("F.pad(x, (4, 0), 'circular')", "1x1x3", "only once", "F.pad");
}

#[test]
fn a_layer_that_does_not_fit_says_what_would() {
    invalid("nn.Conv2d(3, 8, 3)", "1x4x8x8", "use `in_channels=4`", "3");
    invalid("nn.Sequential(nn.Flatten(), nn.Linear(100, 2))", "1x4x6x6", "use `in_features=144`", "100");
    invalid("nn.BatchNorm2d(num_features=3)", "1x4x8x8", "use `num_features=4`", "num_features=3");
    invalid("nn.Conv2d(4, 6, 3, groups=4)", "1x4x8x8", "`out_channels`, 6, cannot be split into 4", "groups");
    invalid("nn.Conv2d(1, 1, 5)", "1x1x3x8", "a window of 5 does not fit 3", "nn.Conv2d");
    invalid("nn.Conv2d(1, 1, 3)", "8x8", "3 or 4 axes", "nn.Conv2d");
}

#[test]
fn transposed_convolutions_crop_and_extend() {
    let operands = || [floats("1x1x2", &[1, 10]), counting("1x1x3")];
    assert_eq!(run("F.conv_transpose1d(x, w, stride=2)", operands()), "1x1x5: 1 2 13 20 30");
    assert_eq!(run("F.conv_transpose1d(x, w, None, 2, 1, 1)", operands()), "1x1x4: 2 13 20 30");
    invalid("nn.ConvTranspose1d(1, 1, 3, 2, output_padding=2)", "1x1x2", "less than the stride, 2", "output_padding");
    assert_eq!(shape("nn.ConvTranspose2d(4, 6, 3, 2, 1, groups=2)(x, output_size=(8, 7))", "1x4x4x4"), "1x6x8x7");
    invalid("nn.ConvTranspose1d(1, 1, 3, 2, 1)(x, output_size=[9])", "1x1x4", "from 7 to 8 outputs, not 9", "[9]");
}

#[test]
fn ceil_mode_drops_a_window_that_starts_in_the_padding() {
    assert_eq!(shape("nn.MaxPool1d(2, ceil_mode=True)", "1x1x5"), "1x1x3");
    assert_eq!(shape("nn.MaxPool1d(2, 2, 1, ceil_mode=True)", "1x1x5"), "1x1x3");
    invalid("F.max_pool2d(x, 3, padding=2, dilation=2)", "1x1x9x9", "half of its kernel", "padding=2");
}

#[test]
fn averages_count_padding_unless_told_not_to() {
    assert_eq!(run("F.avg_pool1d(x, 3, 1, 1)", [counting("1x1x4")]), "1x1x4: 1 2 3 2.333");
    assert_eq!(run("F.avg_pool1d(x, 3, 1, 1, count_include_pad=False)", [counting("1x1x4")]), "1x1x4: 1.5 2 3 3.5");
    assert_eq!(run("F.avg_pool2d(x, 2, divisor_override=2)", [counting("1x2x2")]), "1x1x1: 5");
    invalid("F.avg_pool3d(x, 3, padding=1)", "1x1x2x4x4", "refuses 2 cells", "F.avg_pool3d");
    assert_eq!(run("nn.AdaptiveAvgPool2d((None, 2))", [counting("1x1x3")]), "1x1x2: 1.5 2.5");
}

#[test]
fn indices_count_within_a_plane_and_unpool() {
    assert_eq!(run("F.max_pool2d(x, 2, return_indices=True)", [counting("1x2x2x2")]), "1x2x1x1: 4 8 | 1x2x1x1: 3 3");
    let round_trip = "F.max_unpool1d(*F.max_pool1d(x, 2, return_indices=True), 2, output_size=[5])";
    assert_eq!(run(round_trip, [counting("1x1x5")]), "1x1x5: 0 2 0 4 0");
    invalid(&round_trip.replace("[5]", "[6]"), "1x1x5", "from 3 to 5", "[6]");
    let in_padding = "F.max_pool2d(x, (1, 2), 1, (0, 1), 2, return_indices=True)[1]";
    assert_eq!(run(in_padding, [counting("1x1x2x1")]), "1x1x2x1: 1 2");
}

#[test]
fn pad_runs_from_the_last_axis_and_can_crop() {
    assert_eq!(run("F.pad(x, (1, -1, 0, 1), value=9)", [counting("1x2")]), "2x2: 9 1 9 9");
    invalid("F.pad(x, (1, 1, 1))", "4x4", "in pairs", "F.pad");
    invalid("F.pad(x, (1, 1), mode='reflect')", "1x1x4x4", "these are 1 of 1x1x4x4", "F.pad");
    assert_eq!(shape("nn.ReflectionPad2d(1)", "1x1x4x5"), "1x1x6x7");
}

#[test]
fn rearranges() {
    assert_eq!(run("F.unfold(x, 2)", [counting("1x1x2x3")]), "1x4x2: 1 2 2 3 4 5 5 6");
    assert_eq!(run("x.unfold(0, 2, 2)", [counting("5")]), "2x2: 1 2 3 4");
    assert_eq!(run("nn.PixelShuffle(2)", [counting("1x4x1x2")]), "1x1x2x4: 1 3 2 4 5 7 6 8");
    assert_eq!(run("torch.cat(x.chunk(2)[::-1])", [counting("3")]), "3: 3 1 2");
    assert_eq!(run("F.interpolate(x, scale_factor=2, mode='linear')", [counting("1x1x2")]), "1x1x4: 1 1.25 1.75 2");
    assert_eq!(shape("x.permute(0, 2, 3, 1).flatten(1, 2).unsqueeze(-1)", "2x3x4x5"), "2x20x3x1");
    invalid("torch.flatten(x)[::-1]", "4", "torch.flip", "::-1");
}

#[test]
fn normalises() {
    let [one, three] = [[1], [3]].map(|number| move || floats("1", &number));
    assert_eq!(run("nn.BatchNorm1d(1, eps=1)", [floats("2x1", &[1, 5]), three(), one(), one(), three()]), "2x1: 1 7");
    assert_eq!(
        operands("norm = nn.BatchNorm2d(2)", ""),
        "input norm.weight norm.bias norm.running_mean norm.running_var"
    );
    assert_eq!(run("nn.GroupNorm(1, 2, 0, False)", [floats("1x2x1", &[1, 5])]), "1x2x1: -1 1");
}

#[test]
fn operations_in_place_change_every_name_for_a_tensor() {
    assert_eq!(run("kept = x * 1\nkept + F.relu(kept, inplace=True)", [floats("2", &[-1, 2])]), "2: 0 4");
    assert_eq!(run("a = b = torch.abs(x)\na += 1\nb * 2", [counting("2")]), "2: 4 6");
    invalid("a = torch.abs(x)\na += y", "1x3 2x3", "cannot become 2x3 in place", "a += y");
}

#[test]
fn an_unknown_batch_stays_unknown_and_hides_nothing_else() {
    assert_eq!(shape("x.view(x.size(0), -1)", "?x3x4x4"), "?x48");
    assert_eq!(shape("x.view(x.size(0) * 3, -1)", "?x3x4x4"), "?x?");
    assert_eq!(shape("nn.Conv2d(3, 8, 3)", ""), "?x8x?x?");
}
