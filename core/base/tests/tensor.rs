//! Views move no data, and never reach outside their buffer.

use stridelab_base::ErrorKind;
use stridelab_base::tensor::{Layout, Tensor, View};

fn copied(view: &View<'_, i32>) -> Vec<i32> {
    let data = view.to_tensor().unwrap().into_data();
    assert_eq!(data, view.iter().collect::<Vec<_>>());
    data
}

#[test]
fn transposes_flips_and_slices_are_views() {
    let tensor = Tensor::new(&[2, 3], (0..6).collect()).unwrap();
    let view = tensor.view();
    assert_eq!(copied(&view.permuted(&[1, 0])), [0, 3, 1, 4, 2, 5]);
    assert_eq!(copied(&view.flipped(1)), [2, 1, 0, 5, 4, 3]);
    assert_eq!(copied(&view.flipped(0).flipped(1)), [5, 4, 3, 2, 1, 0]);
    assert_eq!(copied(&view.sliced(1, 2, 2, -2)), [2, 0, 5, 3]);
    assert_eq!(copied(&view.sliced(1, 3, 0, 1)), [0; 0]);
    assert_eq!(view.sliced(0, 1, 1, 1).as_slice(), Some(&[3, 4, 5][..]));
    assert_eq!(view.flipped(0).as_slice(), None);
}

#[test]
fn zero_strides_repeat() {
    let column = Layout::contiguous(&[2]).unwrap().with_axis(1).unwrap();
    assert_eq!(copied(&View::new(&[7, 8], column.broadcast(&[1, 2, 2]).unwrap()).unwrap()), [7, 7, 8, 8]);
    assert!(column.broadcast(&[3, 2]).is_err());
    assert_eq!(copied(&View::contiguous(&[9], &[]).unwrap()), [9]);
}

#[test]
fn a_view_outside_its_buffer_is_refused() {
    let data = [0; 6];
    let view = |strides: &[i64], offset| Layout::strided(&[2, 3], strides, offset).and_then(|it| View::new(&data, it));
    assert!(view(&[-3, 1], 3).is_ok());
    assert_eq!(view(&[3, 1], 1).unwrap_err().message(), "this 2x3 view needs 7 elements, but its data has 6");
    assert!(view(&[-3, 1], 2).is_err());
    assert!(view(&[1 << 32, 1], 0).is_err());
    assert!(view(&[i64::MAX, i64::MIN], 0).is_err());
    assert_eq!(Layout::contiguous(&[65536, 65536, 0]).unwrap_err().kind(), ErrorKind::Limit);
}
