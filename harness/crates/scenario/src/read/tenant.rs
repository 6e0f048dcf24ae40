//! The `tenant` key: the built-in chart's first values, or a chart of the user's own.

use std::time::Duration;

use muster_core::API_PORT;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::{chart_resolver::ChartResolver, helm, steps::refuse, values};
use crate::{
    Stack, WaitStrategy, Workers,
    chart::Chart,
    error::{Checked, Problem},
    model::{
        helm::OwnTenant,
        layout::{
            ApiServer, DEFAULT_NAMESPACE, DEFAULT_RELEASE, Layout, ReleaseId, SecretKey, TokenKeys,
            TokenSecret,
        },
    },
    raw::{self, Text, optional},
};

/// Helm's limit, which leaves room for the suffixes that charts add.
const MAX_RELEASE_LENGTH: usize = 53;
const MAX_LABEL_LENGTH: usize = 63;
const MAX_NAME_LENGTH: usize = 253;

/// As Cozystack sets up the HelmRelease of its `kubernetes` application.
const COZYSTACK_WAIT: WaitStrategy = WaitStrategy::HookOnly;
const COZYSTACK_TIMEOUT: Duration = Duration::from_secs(20 * 60);

/// Also returns the values that the tenant is first installed with.
pub fn resolve(
    tenant: Option<raw::Tenant>,
    workers: &Workers,
    resolver: &mut ChartResolver,
) -> Checked<(Option<OwnTenant>, Value)> {
    let mut tenant = tenant.unwrap_or_default();
    let values = values::with_files(
        tenant.values_files.as_deref(),
        tenant.values.take(),
        resolver,
    )?;
    let stack = optional(&tenant.stack)?.unwrap_or(Stack::BuiltIn);
    let Some((path, chart)) = resolver
        .chart(tenant.chart_keys())?
        .filter(|it| it.1 != Chart::BuiltIn)
    else {
        if let (Some(text), Stack::Cozystack) = (&tenant.stack, stack) {
            return Err(text.problem("this stack needs Cozystack's chart, as in `chart: cozystack/packages/apps/kubernetes`"));
        }
        let context = "the built-in tenant; name your own in `chart`";
        refuse_layout(&tenant, context)?;
        for (key, text) in [
            ("wait", tenant.wait.as_deref()),
            ("timeout", tenant.timeout.as_deref()),
        ] {
            refuse(text.map(|it| &it.0), key, context)?;
        }
        return Ok((None, values::first_built_in(values, workers)?));
    };
    if stack == Stack::Cozystack {
        refuse_layout(
            &tenant,
            "the stack `cozystack`, which knows where the chart keeps things",
        )?;
        let timeout = tenant.timeout.as_ref().map(|it| it.duration("timeout"));
        let own = OwnTenant {
            chart,
            layout: Layout::cozystack(),
            wait: optional(&tenant.wait)?.unwrap_or(COZYSTACK_WAIT),
            timeout: timeout.transpose()?.unwrap_or(COZYSTACK_TIMEOUT),
        };
        return Ok((Some(own), values::own(values)?));
    }
    if let Some(text) = &tenant.stack
        && stack != Stack::BuiltIn
    {
        return Err(
            text.problem("this stack runs only the built-in chart; leave out `stack` or `chart`")
        );
    }
    let lacks = |key: &str, example: &str| {
        path.problem(format!(
            "as the tenant, this chart needs `{key}`, as in `{key}: {example}`"
        ))
    };
    let kubeconfig = (tenant.kubeconfig.as_ref())
        .ok_or_else(|| lacks("kubeconfig", "{secret: admin, key: admin.conf}"))?;
    let token =
        (tenant.token.as_ref()).ok_or_else(|| lacks("token", "{secret: join, key: token}"))?;
    let server = (tenant.api_server.as_ref())
        .ok_or_else(|| lacks("apiServer", "{selector: {app: apiserver}}"))?;
    let release = release(tenant.release.as_deref(), tenant.namespace.as_deref())?;
    let layout = Layout {
        kubeconfig: secret_key(kubeconfig)?,
        ca: tenant.ca.as_ref().map(secret_key).transpose()?,
        token: token_secret(token)?,
        api_server: api_server(&server.value, &release)?,
        release,
    };
    let own = OwnTenant {
        chart,
        layout,
        wait: helm::wait(&tenant.wait)?,
        timeout: helm::timeout(&tenant.timeout)?,
    };
    Ok((Some(own), values::own(values)?))
}

pub fn release(name: Option<&Text>, namespace: Option<&Text>) -> Checked<ReleaseId> {
    let name = name.map(|it| dns_label(it, "release", MAX_RELEASE_LENGTH));
    let namespace = namespace.map(|it| dns_label(it, "namespace", MAX_LABEL_LENGTH));
    Ok(ReleaseId {
        name: name.transpose()?.unwrap_or(DEFAULT_RELEASE.into()),
        namespace: namespace.transpose()?.unwrap_or(DEFAULT_NAMESPACE.into()),
    })
}

fn refuse_layout(tenant: &raw::Tenant, context: &str) -> Checked<()> {
    let texts = [
        ("release", tenant.release.as_deref()),
        ("namespace", tenant.namespace.as_deref()),
    ];
    for (key, text) in texts {
        refuse(text.map(|it| &it.0), key, context)?;
    }

    refuse(tenant.kubeconfig.as_ref(), "kubeconfig", context)?;
    refuse(tenant.ca.as_ref(), "ca", context)?;
    refuse(tenant.token.as_ref(), "token", context)?;
    refuse(tenant.api_server.as_ref(), "apiServer", context)
}

fn secret_key(raw: &Spanned<raw::SecretKey>) -> Checked<SecretKey> {
    Ok(SecretKey {
        secret: secret_name(&raw.value.secret)?,
        key: key(&raw.value.key)?,
    })
}

fn token_secret(raw: &Spanned<raw::Token>) -> Checked<TokenSecret> {
    let token = &raw.value;
    let keys = match (&token.key, &token.id_key, &token.secret_key) {
        (Some(whole), None, None) => TokenKeys::Whole(key(whole)?),
        (None, Some(id), Some(secret)) => TokenKeys::Halves {
            id: key(id)?,
            secret: key(secret)?,
        },
        _ => {
            let message =
                "`token` takes either `key`, for a whole token, or `idKey` and `secretKey`";
            return Err(Problem::at(raw.referenced, message));
        }
    };
    Ok(TokenSecret {
        secret: secret_name(&token.secret)?,
        keys,
    })
}

fn api_server(server: &raw::ApiServer, release: &ReleaseId) -> Checked<ApiServer> {
    let pairs = &server.selector.value.0;
    if pairs.is_empty() {
        let message = "`selector` needs a label of the API server's pod";
        return Err(Problem::at(server.selector.referenced, message));
    }
    let label = |(name, value): &(Text, Text)| {
        let name = made_of(name, "label", |c| is_key_char(c) || c == '/')?;
        Ok((name, made_of(value, "label's value", is_key_char)?))
    };
    let port = (server.port.as_ref()).map(|it| it.number("port"));
    let service = (server.service.as_ref()).map(|it| dns_label(it, "service", MAX_LABEL_LENGTH));
    Ok(ApiServer {
        selector: pairs.iter().map(label).collect::<Checked<_>>()?,
        port: port.transpose()?.unwrap_or(API_PORT),
        service: service.transpose()?.unwrap_or_else(|| release.name.clone()),
    })
}

/// These become Helm's arguments and parts of a host name.
fn dns_label(text: &Text, noun: &str, most: usize) -> Checked<String> {
    let name = text.as_str();
    let is_label = name.chars().all(is_label_char) && name.trim_matches('-') == name;
    if is_label && (1..=most).contains(&name.len()) {
        return Ok(name.to_owned());
    }
    Err(text.problem(format!(
        "a {noun} has up to {most} lower-case letters, digits and inner `-`; `{name}` does not fit"
    )))
}

fn secret_name(text: &Text) -> Checked<String> {
    // It becomes a part of a URL, where `..` means something else.
    let starts_well = !text.as_str().starts_with(['.', '-']);
    made_of(text, "Secret's name", |c| {
        starts_well && (is_label_char(c) || c == '.')
    })
}

fn key(text: &Text) -> Checked<String> {
    made_of(text, "Secret's key", is_key_char)
}

fn made_of(text: &Text, noun: &str, fits: impl Fn(char) -> bool) -> Checked<String> {
    let word = text.as_str();
    if (1..=MAX_NAME_LENGTH).contains(&word.len()) && word.chars().all(fits) {
        return Ok(word.to_owned());
    }
    Err(text.problem(format!("`{word}` cannot be a {noun}")))
}

fn is_label_char(c: char) -> bool {
    matches!(c, 'a'..='z' | '0'..='9' | '-')
}

fn is_key_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}
