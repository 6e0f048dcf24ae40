//! The cluster knows the node's token, and turns it away all the same.

use std::collections::BTreeSet;

use super::{Case, Explanation, list, quote, token};
use crate::{
    observe::standing::{Denial, Token},
    terms::{Cause, Permission, Stage},
};

pub fn expired(case: &Case) -> Option<Explanation> {
    (case.stage == Stage::Authenticated).then_some(())?;
    let (boot, cluster) = (case.boot?, case.cluster()?);
    let id = &boot.token_id;
    let remembered = || case.timeline.expired_tokens.get(&boot.cluster)?.get(id);
    let (when, remedy) = match held(case) {
        Some(Token::Expired(when)) => (
            when,
            format!(
                "extend it: {}",
                patch(id, "expiration", "$(date -u -d +1day +%FT%TZ)")
            ),
        ),
        _ => (remembered()?, token::create(case)?),
    };
    let mut evidence = token::presented(case)?;
    evidence.push(format!(
        "{cluster}: Secret kube-system/bootstrap-token-{id} expired at {when}"
    ));
    evidence.extend(token::refusals(case));
    Some(Explanation {
        cause: Cause::BootstrapTokenExpired,
        evidence,
        remedy,
        conclusive: token::is_refused_afresh(case) && !case.may_be_mended(),
    })
}

pub fn mismatched(case: &Case) -> Option<Explanation> {
    let (Stage::Authenticated, Token::Mismatched(key)) = (case.stage, held(case)?) else {
        return None;
    };
    let (id, cluster) = (&case.boot?.token_id, case.cluster()?);
    let mut evidence = token::presented(case)?;
    evidence.push(format!(
        "{cluster}: Secret kube-system/bootstrap-token-{id} exists, but its {key} is not what that token needs"
    ));
    evidence.extend(token::refusals(case));
    let remedy = match key.as_str() {
        "token-secret" => format!(
            "give the node the cluster's token; or, with the node's token in $TOKEN: {}",
            patch(id, key, "${TOKEN#*.}")
        ),
        _ => format!("delete that Secret; then, {}", token::create(case)?),
    };
    Some(Explanation {
        cause: Cause::BootstrapTokenWrong,
        evidence,
        remedy,
        conclusive: token::is_refused_afresh(case) && is_settled(case),
    })
}

pub fn forbidden(case: &Case) -> Option<Explanation> {
    let (Token::Valid(groups), Some(denial)) = (held(case)?, &case.standing()?.state.denial) else {
        return None;
    };
    (case.stage == denial.permission.stage()).then_some(())?;
    let (id, cluster, name) = (&case.boot?.token_id, case.cluster()?, case.name());
    let Denial {
        permission,
        role,
        bound,
    } = denial;
    let bearer = format!("system:bootstrap:{id}, in {}", list(&with_own(groups)));
    let mut evidence = vec![match permission {
        Permission::Request => format!("{cluster}: it would not let {bearer}, create a CSR"),
        Permission::Approve => format!(
            "{cluster}: it would leave the CSR of {name} Pending, as {bearer}, may not create certificatesigningrequests/nodeclient"
        ),
        Permission::Sign => format!(
            "{cluster}: it would approve the CSR of {name}, but its certificate controller may not sign it"
        ),
    }];
    evidence.extend(
        case.complaint("certificatesigningrequests.certificates.k8s.io is forbidden")
            .map(quote),
    );
    let (cause, root, remedy) = match (permission, bound.iter().find(|it| !groups.contains(*it))) {
        (Permission::Sign, _) => (
            Cause::SigningForbidden,
            format!("that right comes from the ClusterRole {role} and its binding"),
            "restart the API server, which restores both unless their rbac.authorization.kubernetes.io/autoupdate is false".to_owned(),
        ),
        (_, Some(group)) => (
            Cause::BootstrapTokenWrongGroup,
            format!("{role} is bound to {}, which the token is not in", list(bound)),
            patch(id, "auth-extra-groups", &word(&list(groups.iter().chain([group])))),
        ),
        (_, None) => {
            let (cause, binding) = match permission {
                Permission::Request => (Cause::JoinRbacMissing, "node-bootstrap"),
                _ => (Cause::ApprovalRbacMissing, "node-autoapprove"),
            };
            // A group that is bound already has a role that was emptied, which is not known.
            bound.is_empty().then_some(())?;
            let group = groups.first().map_or(TOKEN_GROUP, String::as_str);
            (
                cause,
                format!("no ClusterRoleBinding gives {role} to a group of tokens"),
                format!("kubectl create clusterrolebinding {binding} --clusterrole={role} --group={}", word(group)),
            )
        }
    };
    evidence.push(format!("{cluster}: {root}"));
    Some(Explanation {
        cause,
        evidence,
        remedy,
        conclusive: is_settled(case),
    })
}

const TOKEN_GROUP: &str = "system:bootstrappers";

fn with_own(groups: &BTreeSet<String>) -> Vec<String> {
    [TOKEN_GROUP.to_owned()]
        .into_iter()
        .chain(groups.iter().cloned())
        .collect()
}

fn held<'a>(case: &Case<'a>) -> Option<&'a Token> {
    case.standing()?.state.token.as_ref()
}

fn is_settled(case: &Case) -> bool {
    let is_fresh = case
        .standing()
        .is_some_and(|it| it.when.twice_after(case.since.wait));
    is_fresh && !case.may_be_mended()
}

fn patch(id: &str, key: &str, value: &str) -> String {
    format!(
        r#"kubectl -n kube-system patch secret bootstrap-token-{id} -p "stringData: {{{key}: '{value}'}}""#
    )
}

/// A name from a cluster, without what a shell would act on.
fn word(name: &str) -> String {
    name.replace(
        |c: char| !c.is_ascii_alphanumeric() && !":-.,".contains(c),
        "",
    )
}
