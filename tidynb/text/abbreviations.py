"""Abbreviations whose full stop may not end a sentence, by language."""

from typing import NamedTuple


class Abbreviations(NamedTuple):
    """Each field is a list, with spaces between its entries and without their last full stops."""

    #: Something always follows these, as a name follows a title.
    leading: str = ""
    #: These go on only where a number follows. Some are words too, such as "no".
    before_number: str = ""
    #: These may end a sentence, as initials may. They are taken to if the next word is a stop word.
    either: str = ""
    #: Whether an ordinal number is written with a full stop: 3. Oktober.
    ordinals: bool = False


#: For every language.
LATIN = Abbreviations(
    "Dr Prof Mr Mrs cf vs viz", "fig figs tab no nos nr vol vols p pp art cap ca op sec ed ref tel", "St"
)

BY_LANGUAGE = {
    "en": Abbreviations(
        "Ms Mx Messrs Mme Mlle Drs Rev Revd Fr Hon Pres Gov Sen Rep Gen Col Maj Capt Lt Lieut Sgt Cpl Pvt Adm Cmdr "
        "Supt Insp Det Msgr Mt e.g i.e E.g I.e",
        "eq eqs eqn refs ch chap sect para pt ver ex approx est ext apt rm rte col al "
        "jan feb mar apr jun jul aug sep sept oct nov dec",
        "Jr Sr Ft Ave Blvd Rd Dept Univ Bros Co Corp Inc Ltd Assoc Asst Rt Wm Thos Geo Chas incl esp",
    ),
    "de": Abbreviations(
        "Hr Hrn Fr Frl Dipl Ing Mag bzw vgl Vgl sog ggf inkl exkl zzgl evtl ca Ca z.B d.h u.a v.a z.T bspw geb gest",
        "abb abs bd kap anm aufl rn ziff jan feb apr aug sep sept okt nov dez",
        "Str Mio Mrd Tsd Jh Hrsg med phil jur rer nat dt engl franz lat ev kath allg ehem max min gem lt",
        ordinals=True,
    ),
    "fr": Abbreviations(
        "M MM Mme Mmes Mlle Mlles Me Mgr Pr Cf p.ex c.-à-d",
        "chap env t éd janv févr avr juil sept oct nov déc",
        "Ste av apr bd boul ex dir coll",
    ),
    "es": Abbreviations(
        "Sr Sra Srta Sres Sras Dra Dña Lic Ing Arq Gral Excmo Excma Ilmo Sto Sta p.ej",
        "pág págs núm aprox ene feb abr ago sept oct nov dic",
        "Ud Uds Vd Vds Av Avda EE UU Cía Dpto ej",
    ),
    "it": Abbreviations(
        "Sig Sigg Dott Avv Ing Arch Geom Rag On Sen Mons Gen Egr Gent sig dott prof avv ing on cfr Cfr",
        "pag pagg n artt sez gen feb apr giu lug ago sett ott nov dic",
        "es SS Spett",
    ),
    "pt": Abbreviations(
        "Sr Sra Srta Srs Dra Profa Eng Exmo Exma Sto Sta Pe p.ex",
        "pág págs n núm séc aprox jan fev abr ago set out nov dez",
        "Av Cia Ltda ex",
    ),
    "ca": Abbreviations("Sr Sra Srs Dra Mn Excm Il·lm Sta p.ex", "pàg núm aprox", "Av Pl ex"),
    "nl": Abbreviations(
        "Dhr Mevr Mw Drs Ir Ing dhr mevr mw dr drs ir ing mr prof bijv bv o.a d.w.z m.b.t i.p.v t.o.v",
        "blz afb hfst jan feb apr aug sep okt nov dec",
        "incl excl resp",
    ),
    "sv": Abbreviations("t.ex bl.a dvs d.v.s s.k fr.o.m t.o.m p.g.a jfr dr prof", "s sid kl kap", "inkl resp"),
    "da": Abbreviations("Hr hr fr dr prof f.eks bl.a dvs jf pga", "s kl kap stk", "inkl evt", ordinals=True),
    "no": Abbreviations("Hr hr dr prof f.eks bl.a dvs jf pga", "s kl kap", "inkl evt", ordinals=True),
    "fi": Abbreviations("esim Esim mm ks vrt prof tri ns", "s n klo", "", ordinals=True),
    "pl": Abbreviations("prof dr mgr inż hab ks gen św ul al np Np tzw tzn tj m.in zob", "s str ok rys ust", "im r w"),
    "cs": Abbreviations(
        "Ing Mgr Bc MUDr JUDr PhDr RNDr prof doc sv např Např tzv tj resp", "č s str obr odst", "", ordinals=True
    ),
    "hu": Abbreviations("dr prof id ifj özv pl Pl ill ún vö", "kb", "Kft", ordinals=True),
    "ro": Abbreviations("Dl Dna Dra dl dna dr prof ing Sf str bd", "pag alin", "ex"),
    "ru": Abbreviations("ул им проф акад тов см См ср напр т.е т.к т.н", "рис табл стр с ст гл д кв", "св гг тыс"),
    "uk": Abbreviations("вул ім проф акад див напр", "рис табл стор с ст", "св тис"),
    "el": Abbreviations("κ κα Δρ καθ π.χ δηλ βλ Αγ", "σελ αρ κεφ εικ", ""),
    "tr": Abbreviations("Doç Av Sn Yrd Op Uzm Öğr bkz örn", "s", "Cad Sok Mah", ordinals=True),
}
