//! Share links, shapes as text, and embed snippets.

use stridelab_base::{ErrorKind, limits};
use stridelab_scene::address::{Address, parse_shapes, write_shapes};
use stridelab_scene::{Options, Scene, embed};

#[test]
fn kept_links_mean_what_they_did_and_still_draw() {
    let records: Vec<_> = include_str!("links.txt").split("\n\n").skip(1).collect();
    assert!(records.len() >= 7);
    for record in records {
        let (link, expected) = record.trim().split_once('\n').unwrap();
        let address = Address::parse(link).unwrap();
        let found: Vec<_> =
            address.pairs().map(|(key, value)| format!("  {key}: {}", value.replace('\n', "\\n"))).collect();
        assert_eq!(found.join("\n"), expected);

        let mut options = Options::default();
        for (key, value) in address.pairs().filter(|(key, _)| Options::KEYS.contains(key)) {
            options.set(key, value).unwrap();
        }
        let shapes = parse_shapes(address.get("shapes").unwrap()).unwrap();
        let program = stridelab_model::read(address.get("source").unwrap(), &shapes).unwrap();
        assert!(Scene::new(&program, &options).unwrap().steps() > 1, "{link}");
    }
}

#[test]
fn any_text_survives_a_link() {
    let text: String = (0..=0x2ff).chain([0x1f600]).filter_map(char::from_u32).collect();
    let mut address = Address::default();
    address.set(&text, "");
    address.set("source", &text);
    let link = address.to_string();
    assert!(
        link.starts_with("#source=")
            && link[1..].bytes().all(|it| it.is_ascii_alphanumeric() || b"%&=-._,".contains(&it))
    );
    assert_eq!(Address::parse(&link).unwrap(), address);
}

#[test]
fn broken_links_are_read_as_far_as_they_go() {
    let address = Address::parse("&&step&source=a&source=%FF%2").unwrap();
    assert_eq!(address.pairs().collect::<Vec<_>>(), [("source", "\u{fffd}%2"), ("step", "")]);
}

#[test]
fn oversized_links_are_refused() {
    for link in ["a&".repeat(limits::ADDRESS_KEYS + 1), "a".repeat(limits::ADDRESS_BYTES + 1)] {
        assert_eq!(Address::parse(&link).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn shapes_are_read_as_people_write_them() {
    for (text, expected) in [
        ("", ""),
        ("1 × 3 × 8 × 8; 4X3x3x3,", "1x3x8x8,4x3x3x3"),
        ("?x3xNonex0, scalar", "?x3x?x0,scalar"),
        ("(None, 28, 28, 1), [3,], ()", "?x28x28x1,3,scalar"),
        ("torch.Size([1, 3, 8, 8])", "1x3x8x8"),
    ] {
        assert_eq!(write_shapes(&parse_shapes(text).unwrap()), expected);
    }
    for text in ["1x", "1x-2", "1.5x2", "3 4", "(1, 2) 3", "[[1]]", "99999999999999999999"] {
        assert!(parse_shapes(text).unwrap_err().message().contains("is not a shape"), "{text}");
    }
}

#[test]
fn snippets_keep_text_as_text_and_leave_out_other_views() {
    let mut address = Address::parse("tab=network&outputChannel=2&to=jax").unwrap();
    address.set("source", "f(\"a\", 'b')\n</script>&");
    let address = embed::diagram_keys(&address);
    assert_eq!(
        embed::script("https://example.org/lab/index.html?from=a/b", &address),
        "<script type=\"module\" src=\"https://example.org/lab/lib/element.js\"></script>\n\
         <stride-lab source=\"f(&quot;a&quot;, 'b')&#10;&lt;/script&gt;&amp;\" output-channel=\"2\"></stride-lab>"
    );
    let iframe = embed::iframe("https://example.org/lab/", &address);
    assert!(iframe.starts_with("<iframe src=\"https://example.org/lab/#source=f%28%22a%22,"), "{iframe}");
    assert!(iframe.contains("&amp;outputChannel=2&amp;tab=embed\" "), "{iframe}");
}
