//! Keeps the linker's relocations in a release build's wasm. The splitter needs them: see `src/on_demand.rs`.

fn main() {
    let is = |name, value| std::env::var(name).is_ok_and(|it| it == value);
    if is("CARGO_CFG_TARGET_ARCH", "wasm32") && is("PROFILE", "release") {
        println!("cargo::rustc-link-arg=--emit-relocs");
    }
    println!("cargo::rerun-if-env-changed=PROFILE");
}
