//! Commitments: the few bytes that a neuron may publish on the chain, such as a model's address.

use parity_scale_codec::{Decode, Encode, Error, Input, Output};
use scale_info::build::{Fields, Variants};
use scale_info::{Path, Type, TypeInfo};

pub const MAX_FIELDS: usize = 3;
/// The bytes that a hotkey may commit in an epoch.
pub const MAX_SPACE: usize = 3100;
/// What the shortest commitment counts as.
const MIN_SPACE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UsedSpace {
    pub epoch: u64,
    pub bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Encode, TypeInfo)]
pub struct Commitment {
    pub deposit: u64,
    pub block: u32,
    pub info: CommitmentInfo,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode, TypeInfo)]
pub struct CommitmentInfo {
    pub fields: BoundedVec<Data>,
}

impl CommitmentInfo {
    pub fn space(&self) -> usize {
        self.fields.0.iter().map(Data::content_length).sum::<usize>().max(MIN_SPACE)
    }
}

/// The runtime's wrapper, which the SDK expects when it builds the call.
#[derive(Clone, Debug, PartialEq, Encode, Decode, TypeInfo)]
pub struct BoundedVec<T>(pub Vec<T>);

/// One field, kept as it was encoded. The runtime has a variant for each length of raw bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Data(Vec<u8>);

const NONE: u8 = 0;
const RAW_0: u8 = 1;
const RAW_128: u8 = 129;
const FIRST_HASH: u8 = 130;
const LAST_HASH: u8 = 133;
const TIMELOCK_ENCRYPTED: u8 = 134;
const RESET_BONDS_FLAG: u8 = 135;
const BIG_RAW: u8 = 136;
const HASHES: [&str; 4] = ["BlakeTwo256", "Sha256", "Keccak256", "ShaThree256"];
const MAX_TIMELOCK_BYTES: usize = 1024;
const MAX_BIG_RAW_BYTES: usize = 512;

impl Data {
    /// The encrypted bytes and their round, if it is timelocked.
    pub fn timelock(&self) -> Option<(Vec<u8>, u64)> {
        Decode::decode(&mut self.0.strip_prefix(&[TIMELOCK_ENCRYPTED])?).ok()
    }

    pub fn resets_bonds(&self) -> bool {
        self.0 == [RESET_BONDS_FLAG]
    }

    fn content_length(&self) -> usize {
        match self.0.as_slice() {
            [TIMELOCK_ENCRYPTED | BIG_RAW, rest @ ..] => {
                Vec::<u8>::decode(&mut &*rest).map_or(0, |it| it.len())
            }
            field => field.len() - 1,
        }
    }
}

fn bytes_up_to(limit: usize, input: &mut impl Input) -> Result<Vec<u8>, Error> {
    let bytes = Vec::<u8>::decode(input)?;
    if bytes.len() > limit { Err("the field is too long".into()) } else { Ok(bytes) }
}

impl Decode for Data {
    fn decode<I: Input>(input: &mut I) -> Result<Data, Error> {
        let variant = input.read_byte()?;
        let content = match variant {
            NONE | RESET_BONDS_FLAG => Vec::new(),
            RAW_0..=RAW_128 => (RAW_0..variant).map(|_| input.read_byte()).collect::<Result<_, _>>()?,
            FIRST_HASH..=LAST_HASH => <[u8; 32]>::decode(input)?.to_vec(),
            TIMELOCK_ENCRYPTED => (bytes_up_to(MAX_TIMELOCK_BYTES, input)?, u64::decode(input)?).encode(),
            BIG_RAW => bytes_up_to(MAX_BIG_RAW_BYTES, input)?.encode(),
            _ => return Err("no such kind of field".into()),
        };
        Ok(Data([vec![variant], content].concat()))
    }
}

impl Encode for Data {
    fn encode_to<T: Output + ?Sized>(&self, output: &mut T) {
        output.write(&self.0);
    }
}

fn with_field<T: TypeInfo + 'static>(variants: Variants, name: &'static str, index: u8) -> Variants {
    variants.variant(name, |variant| variant.index(index).fields(Fields::unnamed().field(|f| f.ty::<T>())))
}

impl TypeInfo for Data {
    type Identity = Data;

    fn type_info() -> Type {
        let mut variants = Variants::new().variant_unit("None", NONE);
        // An array's length is part of its type, so a loop cannot make these.
        macro_rules! raw {
            ($($length:literal)+) => {
                $(variants = with_field::<[u8; $length]>(variants, concat!("Raw", $length), RAW_0 + $length);)+
            };
        }
        raw! {
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35
            36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68
            69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95 96 97 98 99 100
            101 102 103 104 105 106 107 108 109 110 111 112 113 114 115 116 117 118 119 120 121 122 123 124
            125 126 127 128
        }
        for (index, name) in (FIRST_HASH..).zip(HASHES) {
            variants = with_field::<[u8; 32]>(variants, name, index);
        }
        let timelock = || {
            Fields::named()
                .field(|f| f.name("encrypted").ty::<BoundedVec<u8>>())
                .field(|f| f.name("reveal_round").ty::<u64>())
        };
        variants = variants
            .variant("TimelockEncrypted", |variant| variant.index(TIMELOCK_ENCRYPTED).fields(timelock()))
            .variant_unit("ResetBondsFlag", RESET_BONDS_FLAG);
        variants = with_field::<BoundedVec<u8>>(variants, "BigRaw", BIG_RAW);
        Type::builder().path(Path::new("Data", module_path!())).variant(variants)
    }
}
