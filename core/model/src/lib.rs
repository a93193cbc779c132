//! Reads, explains, runs, translates and compares layers of nine frameworks.
