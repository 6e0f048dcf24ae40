//! A DNS server that knows the lab's A records and denies every other name.

use std::{collections::HashMap, net::Ipv4Addr, sync::Mutex};

use hickory_proto::{
    op::{Message, MessageType, OpCode, Query, ResponseCode},
    rr::{RData, Record, RecordType},
};

use super::lock;

/// The server's UDP port.
pub const PORT: u16 = 53;

/// Short, so that a changed record takes effect within a scenario's step.
const TTL_SECONDS: u32 = 5;

/// The lab's zone.
#[derive(Default)]
pub struct Names(Mutex<HashMap<String, Ipv4Addr>>);

impl Names {
    /// Adds a record, or replaces it.
    pub fn set(&self, name: &str, address: Ipv4Addr) {
        lock(&self.0).insert(canonical(name), address);
    }

    pub fn get(&self, name: &str) -> Option<Ipv4Addr> {
        lock(&self.0).get(&canonical(name)).copied()
    }
}

/// The response to `request`, if that is a DNS query.
pub fn answer(request: &[u8], zone: impl Fn(&str) -> Option<Ipv4Addr>) -> Option<Vec<u8>> {
    let request = Message::from_vec(request).ok()?;
    let asked = request.metadata;
    if asked.message_type != MessageType::Query {
        return None;
    }
    let mut response = Message::response(asked.id, asked.op_code);
    response.metadata.authoritative = true;
    response.metadata.recursion_desired = asked.recursion_desired;
    response.metadata.recursion_available = true;
    response.metadata.response_code = match (asked.op_code, request.queries.as_slice()) {
        (OpCode::Query, [query]) => tell(query, zone(&query.name.to_ascii()), &mut response),
        (OpCode::Query, _) => ResponseCode::FormErr,
        _ => ResponseCode::NotImp,
    };
    response.to_vec().ok()
}

fn tell(query: &Query, address: Option<Ipv4Addr>, response: &mut Message) -> ResponseCode {
    response.add_query(query.clone());
    let Some(address) = address else {
        return ResponseCode::NXDomain;
    };
    if query.query_type == RecordType::A {
        let data = RData::A(address.into());
        response.add_answer(Record::from_rdata(query.name.clone(), TTL_SECONDS, data));
    }
    ResponseCode::NoError
}

fn canonical(name: &str) -> String {
    name.trim_end_matches('.').to_ascii_lowercase()
}
