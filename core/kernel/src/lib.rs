//! SIMD convolution and pooling.
