//! The cluster knows the node's token, and turns it away all the same.

use std::collections::BTreeSet;

use muster_core::{
    Cause, Permission, Stage,
    join_checks::{Denial, Token},
    shell,
};

use super::token;
use crate::{
    case::{Explanation, Join},
    evidence::{evidence, list, quote},
    remedy::Remedy,
};

/// Every token is in it.
const TOKEN_GROUP: &str = "system:bootstrappers";

const RESTORE_ROLES: &str = "restart the API server, which restores both unless their \
                             rbac.authorization.kubernetes.io/autoupdate is false";

pub fn expired(join: &Join) -> Option<Explanation> {
    if join.stage != Stage::Authenticated {
        return None;
    }
    let id = join.token_id;
    let remembered = || join.timeline.expired_tokens.get(&join.cluster)?.get(id);
    let (when, remedy) = match held(join) {
        Some(Token::Expired(when)) => {
            let extension = patch(id, "expiration", "$(date -u -d +1day +%FT%TZ)");
            (when, Remedy::kubectl(extension).after("extend it: "))
        }
        _ => (remembered()?, token::create(join)),
    };
    let mut evidence = vec![
        token::presented(join),
        evidence!(
            join.source(),
            "Secret kube-system/bootstrap-token-{id} expired at {when}"
        ),
    ];
    evidence.extend(token::refusals(join));
    Some(Explanation {
        cause: Cause::BootstrapTokenExpired,
        evidence,
        remedy,
        conclusive: token::is_refused_afresh(join) && !token::may_be_fixed(join),
    })
}

pub fn mismatched(join: &Join) -> Option<Explanation> {
    let (Stage::Authenticated, Token::Mismatched(key)) = (join.stage, held(join)?) else {
        return None;
    };
    let id = join.token_id;
    let mut evidence = vec![
        token::presented(join),
        evidence!(
            join.source(),
            "Secret kube-system/bootstrap-token-{id} exists, but its {key} is not what that token needs"
        ),
    ];
    evidence.extend(token::refusals(join));
    let remedy = match key.as_str() {
        "token-secret" => Remedy::kubectl_with_token(String::new(), patch(id, key, "${TOKEN#*.}"))
            .after("give the node the cluster's token; or, "),
        _ => token::create(join).after("delete that Secret; then, "),
    };
    Some(Explanation {
        cause: Cause::BootstrapTokenWrong,
        evidence,
        remedy,
        conclusive: token::is_refused_afresh(join) && is_settled(join),
    })
}

pub fn forbidden(join: &Join) -> Option<Explanation> {
    let (Token::Valid(groups), Some(denial)) = (held(join)?, &join.checks?.denial) else {
        return None;
    };
    if join.stage != denial.permission.stage() {
        return None;
    }
    let (id, cluster, name) = (join.token_id, join.source(), &join.name);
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
    let logged = (join.lab)
        .and_then(|it| it.log_error("certificatesigningrequests.certificates.k8s.io is forbidden"));
    let (cause, root, remedy) = root_of(denial, id, groups)?;
    let mut evidence = vec![evidence!(cluster, "{symptom}")];
    evidence.extend(logged.map(quote));
    evidence.push(evidence!(cluster, "{root}"));
    Some(Explanation {
        cause,
        evidence,
        remedy,
        conclusive: is_settled(join),
    })
}

/// The cause, what shows it, and the remedy.
fn root_of(
    denial: &Denial,
    id: &str,
    groups: &BTreeSet<String>,
) -> Option<(Cause, String, Remedy)> {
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
            return Some((Cause::SigningForbidden, root, RESTORE_ROLES.into()));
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
            Remedy::kubectl(patch(
                id,
                "auth-extra-groups",
                &shell::sanitized(&list(groups.iter().chain([group]))),
            )),
        ),
        None => (
            cause,
            format!("no ClusterRoleBinding gives {role} to a group of tokens"),
            Remedy::kubectl(format!(
                "create clusterrolebinding {binding} --clusterrole={} --group={}",
                shell::sanitized(role),
                shell::sanitized(groups.first().map_or(TOKEN_GROUP, String::as_str))
            )),
        ),
    })
}

fn held<'a>(join: &Join<'a>) -> Option<&'a Token> {
    join.checks?.token.as_ref()
}

fn is_settled(join: &Join) -> bool {
    join.is_checked_afresh() && !token::may_be_fixed(join)
}

/// The arguments of kubectl that set one key of the token's Secret.
fn patch(id: &str, key: &str, value: &str) -> String {
    let id = shell::sanitized(id);
    format!(
        r#"-n kube-system patch secret bootstrap-token-{id} -p "stringData: {{{key}: '{value}'}}""#
    )
}
