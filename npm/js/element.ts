/**
 * Defines `<stride-lab source="F.conv2d(x, w, stride=2)" shapes="1x1x7x7,1x1x3x3">`, a live diagram of a layer.
 * Where there is no DOM, importing it does nothing.
 *
 * @module
 */
import controls from "../../static/styles/controls.css";
import diagram from "../../static/styles/diagram.css";
import host from "../../static/styles/element.css";
import tokens from "../../static/styles/tokens.css";
import init, { Diagram, themeRule } from "../generated/element/bindings.js";
import { compile } from "./compile.js";

/** The properties that are keys of a share link too, with the same values. */
const KEYS = [
  "source",
  "shapes",
  "layer",
  "view",
  "cells",
  "way",
  "kernel",
  "input",
  "edits",
  "inputChannel",
  "outputChannel",
  "caption",
  "step",
  "autoplay",
  "controls",
  "theme",
] as const;

const PROPERTIES = [...KEYS, "numbers"] as const;

function attributeOf(property: string): string {
  return property.replace("Channel", "-channel");
}

/** Each attribute is a property too. It reads as the attribute's text, and `null` takes the attribute away. */
export type StrideLabProperties = Record<(typeof PROPERTIES)[number], string | number | boolean | null>;

/** The `detail` of the element's `change` event. */
export interface StrideLabChange {
  /** What it shows, as the keys of a share link. */
  state: Partial<Record<(typeof KEYS)[number], string>>;
  /** The shape of the first result; `null` in it is an unknown extent. `null` if there is an error or no known rank. */
  outputShape: (number | null)[] | null;
  /** The message that it shows in place of a diagram. */
  error: string | null;
}

let loading: Promise<CSSStyleSheet> | undefined;

/** Starts the one wasm instance, and makes the one stylesheet, that all elements share. */
async function load(): Promise<CSSStyleSheet> {
  try {
    await init({ module_or_path: await compile(new URL("./element.wasm", import.meta.url)) });
  } catch (error) {
    loading = undefined;
    throw error;
  }
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(themeRule() + tokens + controls + diagram + host);
  return sheet;
}

const Base = (globalThis.HTMLElement ?? Object) as unknown as new () => HTMLElement & StrideLabProperties;

/** A live diagram of one layer. It sends a `change` event, with a {@link StrideLabChange}, whenever it shows something new. */
export class StrideLabElement extends Base {
  /** @internal */
  static readonly observedAttributes = PROPERTIES.map(attributeOf);

  readonly #root = this.attachShadow({ mode: "open" });
  #diagram: Diagram | undefined;
  #isReflecting = false;

  static {
    for (const property of PROPERTIES) {
      const name = attributeOf(property);
      Object.defineProperty(this.prototype, property, {
        get(this: Element) {
          return this.getAttribute(name);
        },
        set(this: Element, value: unknown) {
          if (value === null || value === undefined) this.removeAttribute(name);
          else this.setAttribute(name, String(value));
        },
      });
    }
  }

  /** @internal */
  connectedCallback(): void {
    // A property that was set before the element was defined hides the class's own.
    for (const name of PROPERTIES) {
      if (!Object.hasOwn(this, name)) continue;
      const value: unknown = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
    (loading ??= load()).then(
      (sheet) => this.#mount(sheet),
      (error: Error) => this.#fail(error.message),
    );
  }

  /** @internal */
  disconnectedCallback(): void {
    // An element that is only being moved is back by then, and keeps its diagram.
    queueMicrotask(() => {
      if (this.isConnected) return;
      this.#diagram?.free();
      this.#diagram = undefined;
    });
  }

  /** @internal */
  attributeChangedCallback(name: string, old: string | null, value: string | null): void {
    if (this.#isReflecting || old === value) return;
    if (name === "numbers" && this.#diagram) this.removeAttribute("cells");
    this.#diagram?.load(this.#pairs().flat());
  }

  #pairs(): [string, string][] {
    const state = new Map([["source", ""]]);
    const isOff = (name: string) => this.getAttribute(name) === "false";
    if (isOff("numbers")) state.set("cells", "plain");
    for (const key of KEYS) {
      const value = this.getAttribute(attributeOf(key));
      if (value) state.set(key, value);
    }
    if (isOff("controls")) state.set("controls", "none");
    return [...state];
  }

  #mount(sheet: CSSStyleSheet): void {
    if (!this.isConnected || this.#diagram) return;
    const parent = document.createElement("div");
    // The radio buttons' own events would pass for the element's.
    for (const type of ["input", "change"]) parent.addEventListener(type, (event) => event.stopPropagation());
    this.#root.adoptedStyleSheets = [sheet];
    this.#root.replaceChildren(parent);
    this.#diagram = new Diagram(parent, this.#pairs().flat(), this.#announce.bind(this));
  }

  #announce(pairs: string[], outputShape: StrideLabChange["outputShape"], error: string | null): void {
    const state = Object.fromEntries(pairs.flatMap((key, at) => (at % 2 ? [] : [[key, pairs[at + 1]]])));
    const before = Object.fromEntries(this.#pairs());
    this.#isReflecting = true;
    if (state.cells !== before.cells) this.removeAttribute("numbers");
    for (const key of KEYS) if (state[key] !== before[key]) this[key] = state[key];
    this.#isReflecting = false;
    this.#send({ state, outputShape, error });
  }

  #fail(message: string): void {
    const alert = Object.assign(document.createElement("p"), { role: "alert", textContent: message });
    this.#root.replaceChildren(alert);
    this.#send({ state: Object.fromEntries(this.#pairs()), outputShape: null, error: message });
  }

  #send(detail: StrideLabChange): void {
    // Listeners run once the wasm has returned, so they may do anything to the element.
    queueMicrotask(() => this.dispatchEvent(new CustomEvent("change", { detail, bubbles: true })));
  }
}

if (globalThis.customElements && !customElements.get("stride-lab"))
  customElements.define("stride-lab", StrideLabElement);

declare global {
  interface HTMLElementTagNameMap {
    "stride-lab": StrideLabElement;
  }
}
