//! Each note comes when its surprise does, and not otherwise.

use super::explained;

#[test]
fn notes_follow_the_windows() {
    let cases: [(&str, &[i64], &[&str]); 13] = [
        ("layers.Conv2D(1, 3, strides=2, padding='same')", &[1, 8, 8, 1], &["uneven-padding"]),
        ("layers.Conv2D(1, 3, strides=2, padding='same')", &[1, 7, 7, 1], &[]),
        ("nn.Conv2d(1, 1, 3, 2)", &[1, 1, 8, 8], &["unread-input"]),
        ("nn.Conv2d(1, 1, 3, 2, 1)", &[1, 1, 8, 8], &[]),
        ("nn.Conv2d(1, 1, 1, 2)", &[1, 1, 7, 7], &["unread-input"]),
        ("nn.Conv2d(1, 1, 3, 2, dilation=2)", &[1, 1, 9, 9], &["unread-input"]),
        ("nn.Conv2d(1, 1, 3, padding=3)", &[1, 1, 4, 4], &["padding-only-window"]),
        ("nn.MaxPool2d(2, 2, 1, ceil_mode=True)", &[1, 1, 5, 5], &["dropped-window"]),
        ("nn.MaxPool2d(2, ceil_mode=True)", &[1, 1, 5, 5], &["overhang"]),
        ("nn.AvgPool2d(3, 1, 1)", &[1, 1, 5, 5], &["padding-counted"]),
        ("nn.ConvTranspose2d(1, 1, 3, 2)", &[1, 1, 4, 4], &["uneven-overlap", "output-padding"]),
        ("nn.ConvTranspose2d(1, 1, 4, 2)", &[1, 1, 4, 4], &["output-padding"]),
        ("lax.reduce_window(x, 0.0, lax.add, (5,), (1,), 'VALID')", &[3], &["empty-output"]),
    ];
    for (source, input, kinds) in cases {
        assert_eq!(explained(source, input).notes.iter().map(|note| note.kind).collect::<Vec<_>>(), kinds, "{source}");
    }
}

#[test]
fn notes_give_the_numbers() {
    let message = |source, input| explained(source, input).notes.pop().unwrap().message;
    assert!(message("nn.ConvTranspose2d(1, 1, 3, 2, 1, 1)", &[1, 1, 4, 4]).contains("7 and 8 both convolve to 4 rows"));
    assert!(
        message("layers.Conv2D(1, 3, strides=2, padding='same')", &[1, 8, 8, 1]).contains("padding=1 gives this shape")
    );
    assert!(message("nn.MaxPool1d(4)", &[1, 1, 11]).contains("the last 3 cells"));
}
