//! The cluster knows the node's token, and turns it away all the same.

use std::collections::BTreeSet;

use muster_core::{
    Cause, Permission, Stage,
    join_checks::{Denial, Token},
    shell,
};

use crate::{Case, Explanation, list, quote, token};

/// Every token is in it.
const TOKEN_GROUP: &str = "system:bootstrappers";
const RESTORE_ROLES: &str = "restart the API server, which restores both unless their \
    rbac.authorization.kubernetes.io/autoupdate is false";

pub fn expired(case: &Case) -> Option<Explanation> {
    if case.stage != Stage::Authenticated {
        return None;
    }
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
        conclusive: token::is_refused_afresh(case) && !case.may_be_fixed(),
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
    let (Token::Valid(groups), Some(denial)) = (held(case)?, &case.join_checks()?.state.denial)
    else {
        return None;
    };
    if case.stage != denial.permission.stage() {
        return None;
    }
    let (id, cluster, name) = (&case.boot?.token_id, case.cluster()?, case.name());
    let bearer = format!(
        "system:bootstrap:{id}, in {}",
        list([&TOKEN_GROUP.to_owned()].into_iter().chain(groups))
    );
    let symptom = match denial.permission {
        Permission::Request => format!("it would not let {bearer}, create a CSR"),
        Permission::Approve => format!(
            "it would leave the CSR of {name} Pending, as {bearer}, may not create \
             certificatesigningrequests/nodeclient"
        ),
        Permission::Sign => format!("its certificate controller may not sign the CSR of {name}"),
    };
    let logged = case.log_error("certificatesigningrequests.certificates.k8s.io is forbidden");
    let (cause, root, remedy) = root_of(denial, id, groups)?;
    let mut evidence = vec![format!("{cluster}: {symptom}")];
    evidence.extend(logged.map(quote));
    evidence.push(format!("{cluster}: {root}"));
    Some(Explanation {
        cause,
        evidence,
        remedy,
        conclusive: is_settled(case),
    })
}

/// The cause, what shows it, and the remedy.
fn root_of(
    denial: &Denial,
    id: &str,
    groups: &BTreeSet<String>,
) -> Option<(Cause, String, String)> {
    let Denial {
        permission,
        role,
        bound,
    } = denial;
    let (cause, binding) = match permission {
        Permission::Request => (Cause::JoinRbacMissing, "node-bootstrap"),
        Permission::Approve => (Cause::ApprovalRbacMissing, "node-autoapprove"),
        Permission::Sign => {
            let root = format!("that right comes from the ClusterRole {role} and its binding");
            return Some((Cause::SigningForbidden, root, RESTORE_ROLES.to_owned()));
        }
    };
    // Then the role itself has been changed, which no rule knows.
    if !bound.is_disjoint(groups) {
        return None;
    }
    Some(match bound.first() {
        Some(group) => (
            Cause::BootstrapTokenWrongGroup,
            format!(
                "{role} is bound to {}, which the token is not in",
                list(bound)
            ),
            patch(
                id,
                "auth-extra-groups",
                &shell::defused(&list(groups.iter().chain([group]))),
            ),
        ),
        None => (
            cause,
            format!("no ClusterRoleBinding gives {role} to a group of tokens"),
            format!(
                "kubectl create clusterrolebinding {binding} --clusterrole={} --group={}",
                shell::defused(role),
                shell::defused(groups.first().map_or(TOKEN_GROUP, String::as_str))
            ),
        ),
    })
}

fn held<'a>(case: &Case<'a>) -> Option<&'a Token> {
    case.join_checks()?.state.token.as_ref()
}

fn is_settled(case: &Case) -> bool {
    let is_fresh = case
        .join_checks()
        .is_some_and(|it| it.when.twice_after(case.since.wait));
    is_fresh && !case.may_be_fixed()
}

fn patch(id: &str, key: &str, value: &str) -> String {
    let id = shell::defused(id);
    format!(
        r#"kubectl -n kube-system patch secret bootstrap-token-{id} -p "stringData: {{{key}: '{value}'}}""#
    )
}
