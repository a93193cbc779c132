import { StrictMode, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import * as full from "stridelab";
import "stridelab/element";
import * as kernels from "stridelab/kernels";
import { use } from "./use.js";

function App() {
  const [inPage, setInPage] = useState("");
  const [inWorker, setInWorker] = useState("");
  useEffect(() => {
    use(full, kernels).then(setInPage);
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    worker.addEventListener("message", ({ data }) => setInWorker(data));
    return () => worker.terminate();
  }, []);
  return (
    <>
      <p id="page">{inPage}</p>
      <p id="worker">{inWorker}</p>
      {/* TensorFlow's reader is in a wasm file of its own, which the bundler has to find too. */}
      <stride-lab source="tf.nn.conv2d(x, w, 2, 'VALID')" shapes="1x7x7x1,3x3x1x1" />
    </>
  );
}

createRoot(document.querySelector("#root")).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
