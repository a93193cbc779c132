//! The playground and the stride-lab element.
