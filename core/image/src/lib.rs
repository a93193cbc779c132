//! GIF and PNG encoding from strided pixels.
