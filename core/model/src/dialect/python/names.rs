//! The names of modules and their members, in one short form however they are imported.

use std::rc::Rc;

use stridelab_base::{Result, ensure, limits};

use super::heap::Family;
use crate::dialect::is_among;
use crate::program::Framework;
use crate::syntax::Kind;

/// Each short name, after the paths that it stands for.
const SHORT: &[(&str, &str)] = &[
    ("torch.nn nn.modules nn.conv nn.pooling nn.batchnorm nn.activation nn.container nn.parameter nn.module", "nn"),
    ("nn.functional", "F"),
    ("tensorflow tf.python tf.compat.v2", "tf"),
    ("tf.keras tf_keras tf.compat.v1.keras keras.models keras.engine", "keras"),
    ("keras.layers layers.convolutional layers.core layers.pooling layers.normalization layers.merge", "layers"),
    ("layers.advanced_activations layers.experimental layers.preprocessing", "layers"),
    ("keras.backend", "K"),
    ("jax.lax", "lax"),
    ("jax.numpy", "jnp"),
    ("numpy", "np"),
    ("flax.linen", "flax"),
    ("flax.nnx", "nnx"),
    ("tensorflow_addons", "tfa"),
    ("Math", "math"),
];

/// Modules and functions that play no part in a model's arithmetic. Whatever is inside them is passed over too.
const PASSED_OVER: &str = "torch.optim torch.utils torch.cuda torch.backends torch.manual_seed torch.device torch.no_grad \
    torch.inference_mode torch.set_grad_enabled torch.set_printoptions torch.set_num_threads torch.save torch.load \
    torch.allclose torch.equal torch.testing torch.onnx torch.Generator torch.__version__ torch.accelerator nn.init \
    F.cross_entropy F.nll_loss F.mse_loss F.binary_cross_entropy torchvision.datasets torchvision.transforms \
    torchvision.utils keras.optimizers keras.losses keras.metrics keras.callbacks keras.datasets keras.utils \
    keras.initializers keras.regularizers keras.constraints keras.preprocessing keras.__version__ K.clear_session tf.data \
    tf.config tf.device tf.name_scope tf.print tf.random.set_seed tf.optimizers tf.losses tf.initializers tf.__version__ \
    np.random.seed np.set_printoptions np.allclose np.testing np.load jax.random.PRNGKey jax.random.key jax.random.split \
    jax.nn.initializers flax.initializers nnx.Rngs optax matplotlib os sys time random argparse tqdm logging warnings \
    pathlib sklearn pandas PIL cv2 navigator context mlContext console.time console.timeEnd";

/// Refuses a name that a script has put together, if it is longer than a written one may be.
pub fn checked(name: &str) -> Result<Rc<str>> {
    ensure!(name.len() <= limits::NAME_BYTES, Limit, "a name is longer than {} bytes", limits::NAME_BYTES);
    Ok(name.into())
}

fn short(path: &str) -> &str {
    SHORT.iter().find(|(long, _)| is_among(path, long)).map_or(path, |(_, short)| short)
}

/// The short form of a dotted path.
pub fn shorten(path: &str) -> Rc<str> {
    let step = |module: String, name| short(&if module.is_empty() { name } else { format!("{module}.{name}") }).into();
    path.split('.').map(String::from).fold(String::new(), step).into()
}

/// The short form of a member of a module.
pub fn member(module: &str, name: &str) -> Result<Rc<str>> {
    let path = [module, name].join(".");
    // Modules are written in lower case.
    checked(if name.starts_with(|first: char| first.is_ascii_lowercase()) { short(&path) } else { &path })
}

/// The module that a name stands for by custom, in a text that leaves out its imports.
pub fn usual_module(name: &str) -> Option<Rc<str>> {
    let parent = match name {
        "nn" | "F" | "torch" | "layers" | "keras" | "tf" | "lax" | "jax" | "jnp" | "np" | "builder" => {
            return Some(name.into());
        }
        "init" | "functional" => "nn.",
        "optim" => "torch.",
        "transforms" => "torchvision.",
        "plt" => return Some("matplotlib".into()),
        "L" | "KL" | "tfkl" => return Some("layers".into()),
        _ if is_among(name, "models ops activations initializers regularizers optimizers losses callbacks") => "keras.",
        _ if is_among(name, "K tensorflow numpy flax nnx tfa math Math functools collections copy torchvision") => "",
        _ if is_among(name, "console navigator context mlContext torchsummary torchinfo") => "",
        _ => return None,
    };
    Some(short(&[parent, name].concat()).into())
}

/// What a library's name is: a number where it is a constant, and otherwise the name itself.
pub fn constant(path: Rc<str>) -> Kind {
    let (module, name) = path.rsplit_once('.').unwrap_or_default();
    let number = match name {
        "inf" | "Inf" => Some(Kind::Float(f64::INFINITY)),
        "NINF" => Some(Kind::Float(f64::NEG_INFINITY)),
        "nan" => Some(Kind::Float(f64::NAN)),
        "pi" | "PI" => Some(Kind::Float(std::f64::consts::PI)),
        "newaxis" => Some(Kind::None),
        _ => None,
    };
    number.filter(|_| is_among(module, "np jnp math torch tf")).unwrap_or(Kind::Word(path))
}

/// What a call gives, if the function plays no part in a model's arithmetic.
pub fn passed_over(path: &str) -> Option<Kind> {
    let prefixes = path.bytes().enumerate().filter(|&(_, byte)| byte == b'.').map(|(dot, _)| &path[..dot]);
    if is_among(path, "torch.jit.is_scripting torch.jit.is_tracing") || path.ends_with(".is_available") {
        Some(Kind::Bool(false))
    } else if is_among(path, "K.image_data_format keras.config.image_data_format") {
        Some(Kind::Str("channels_last".into()))
    } else {
        let is_loss = path.starts_with("nn.") && path.ends_with("Loss");
        let is_log = path.ends_with("_log_api_usage_once");
        (is_loss || is_log || prefixes.chain([path]).any(|prefix| is_among(prefix, PASSED_OVER)))
            .then_some(Kind::Opaque)
    }
}

/// The framework that a short path belongs to.
pub fn framework_of(path: &str) -> Option<Framework> {
    Some(match path.split('.').next()? {
        "torch" | "nn" | "F" => Framework::PyTorch,
        "keras" | "layers" | "K" => Framework::Keras,
        "tf" | "tfa" => Framework::TensorFlow,
        "jax" | "lax" | "jnp" | "flax" | "nnx" => Framework::Jax,
        _ => return None,
    })
}

/// The framework of a text that has used both. Keras runs on the others, and otherwise the first stands.
pub fn prevailing(first: Option<Framework>, next: Option<Framework>) -> Option<Framework> {
    next.filter(|&next| next == Framework::Keras).or(first).or(next)
}

/// The family of a base class.
pub fn family(path: &str) -> Option<Family> {
    Some(match path {
        "nn.Sequential" => Family::TorchSequential,
        "keras.Sequential" => Family::KerasSequential,
        "flax.Module" | "nnx.Module" => Family::Flax,
        "object" | "abc.ABC" | "tf.Module" => Family::Plain,
        _ if is_among(path, "keras.Model keras.Layer layers.Layer") => Family::Keras,
        _ if is_among(path, "nn.Module torch.jit.ScriptModule") || path.ends_with("LightningModule") => Family::Torch,
        _ => return None,
    })
}
